"""Whatever the input, chunks come in order, never overlap and leave out no line."""

import random
import subprocess
import sys

import pytest

from codesearch_indexer.chunking import ChunkKind, chunk_file
from codesearch_indexer.chunking.chunk import MAX_ALIASES, MAX_NAME_LENGTH
from support.chunk_outline import SAMPLES

NOISE = [
    "\n",
    "\n\n",
    "\x0c",
    "\u2028",
    "\r",
    "{",
    "}",
    "(",
    '"',
    '"""',
    "/*",
    "*/",
    "#",
    "@",
    "\\\n",
    "中",
    "\ud800",
    "<!--",
]
DEPTH = 2000
AWKWARD = {
    "empty": "",
    "blank": " \n\x0c\n",
    "unfinished annotation": "@a",
    "long word": "a" * 50_000,
    "long Chinese": "中" * 17_000,
    "long space": " " * 50_000 + "a",
    "nested brackets": "x = " + "(\n" * DEPTH + "1" + ")\n" * DEPTH,
    "nested classes": "class A {\n" * DEPTH + "}\n" * DEPTH,
}


def assert_covered(path, text):
    lines, covered = text.split("\n"), 0
    for chunk in chunk_file(path, text):
        assert covered < chunk.start_row <= chunk.code_row <= chunk.end_row <= len(lines), text
        assert not "".join(lines[covered : chunk.start_row - 1]).strip(), text
        assert lines[chunk.start_row - 1].strip(), text
        assert len(chunk.aliases) <= MAX_ALIASES
        assert max(map(len, [chunk.name, chunk.container, *chunk.aliases])) <= MAX_NAME_LENGTH
        covered = chunk.end_row
    assert not "".join(lines[covered:]).strip(), text


def mutated(text, generator):
    for _ in range(generator.randint(1, 6)):
        start = generator.randrange(len(text) + 1)
        end = start + generator.randrange(80)
        piece = text[start:end]
        choices = ["", generator.choice(NOISE) + piece, piece * generator.randrange(60), piece.replace("\n", " ")]
        text = text[:start] + generator.choice(choices) + text[end:]
    return text


@pytest.mark.parametrize("name", SAMPLES)
def test_mutated_sample_is_covered(name):
    generator = random.Random(name)
    for _ in range(25):
        assert_covered(name, mutated(SAMPLES[name][0], generator))


@pytest.mark.parametrize("name", SAMPLES)
def test_awkward_file_is_covered(name):
    for text in AWKWARD.values():
        assert_covered(name, text)


def test_python_indented_too_deep_for_its_parser_is_cut_into_windows():
    text = "".join(" " * depth + "if a:\n" for depth in range(DEPTH)) + " " * DEPTH + '"x"\n'
    assert {chunk.kind for chunk in chunk_file("a.py", text)} == {ChunkKind.BLOCK}
    assert_covered("a.py", text)


def test_parse_that_stalls_is_given_up_for_windows():
    chunks = chunk_file("a.kt", "fun first() = run()\n" + "/*" * 25_000)
    assert [(chunk.kind, chunk.name) for chunk in chunks] == [(ChunkKind.BLOCK, "")] * 2


def test_file_that_ends_inside_a_long_error_fits_in_memory():
    program = (
        "import resource; from codesearch_indexer.chunking import chunk_file\n"
        "resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))\n"
        "print(len(chunk_file('a.java', 'a<' * 12000) + chunk_file('a.c', 'a=>' * 3000)))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "2\n"
