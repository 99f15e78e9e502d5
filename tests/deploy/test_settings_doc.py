import runpy

from codesearch.settings import Settings
from support.tools import ROOT


def test_the_settings_page_is_current_and_explains_every_setting():
    script = runpy.run_path(str(ROOT / "scripts" / "write_settings_doc.py"))
    assert all(field.description for field in Settings.model_fields.values())
    assert script["PAGE"].read_text() == script["page"](), "docs/settings.md is stale: run make settings-doc"
