import shutil

import pytest

from support import stored_format
from support.command import Command
from support.embeddings_server import EmbeddingsServer


@pytest.fixture(scope="module")
def encoder():
    with EmbeddingsServer() as server:
        yield server


@pytest.fixture
def codesearch(encoder):
    """The command, with these further settings. Its defaults lead nowhere but to the test's own servers."""

    def with_settings(**settings):
        variables = {f"CODESEARCH_{name.upper()}": str(value) for name, value in settings.items()}
        return Command("", **{"CODESEARCH_EMBEDDINGS_URL": encoder.url, **variables})

    return with_settings


@pytest.fixture
def data(tmp_path):
    """A data folder that holds two repositories."""
    shutil.unpack_archive(max(stored_format.FOLDER.iterdir()) / "data.zip", tmp_path / "data")
    return tmp_path / "data"
