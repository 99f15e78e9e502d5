import pytest

from codesearch.languages import canonical_language, display_name, language_of


@pytest.mark.parametrize(
    ("path", "language"),
    [
        ("src/Main.JAVA", "java"),
        ("types/index.d.ts", "typescript"),
        ("CMakeLists.txt", "cmake"),
        ("deploy/Dockerfile.dev", "dockerfile"),
        (".env.production", "properties"),
        ("chart.js/LICENSE", "text"),
        ("go", "text"),
    ],
)
def test_language_of(path, language):
    assert language_of(path) == language


@pytest.mark.parametrize(("name", "shown"), [(" Golang ", "Go"), ("cpp", "C++"), ("CSharp", "C#"), ("Other", "other")])
def test_any_name_leads_to_the_display_name(name, shown):
    assert display_name(canonical_language(name)) == shown
