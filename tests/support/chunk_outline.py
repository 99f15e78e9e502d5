"""Shows chunks one to a line, so that a test can state a file's whole outline."""

from pathlib import Path

from codesearch_indexer.chunking import chunk_file

_SEPARATOR = "\n~~~ chunks\n"


def outline(path, text):
    return [_describe(chunk) for chunk in chunk_file(path, text)]


def _describe(chunk):
    name = ".".join(filter(None, [chunk.container, chunk.name]))
    words = [
        f"{chunk.start_row}-{chunk.end_row}",
        f"code={chunk.code_row}" if chunk.code_row != chunk.start_row else "",
        "trivial" if chunk.is_trivial else "",
        chunk.kind,
        name if chunk.name or not name else f"in {name}",
        f"part={chunk.part}" if chunk.part else "",
        f"bases={','.join(chunk.bases)}" if chunk.bases else "",
        f"aliases={','.join(chunk.aliases)}" if chunk.aliases else "",
        f'"{chunk.doc}"' if chunk.doc else "",
    ]
    return " ".join(filter(None, words))


def _read_samples():
    folder = Path(__file__).parents[1] / "indexer" / "chunking_samples"
    for file in sorted(folder.glob("*.sample")):
        text, expected = file.read_text(encoding="utf-8").split(_SEPARATOR)
        yield file.stem, (text, expected.splitlines())


# File name: its text and the outline expected of it.
SAMPLES = dict(_read_samples())
