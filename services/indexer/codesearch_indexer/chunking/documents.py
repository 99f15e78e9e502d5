"""Cuts Markdown, reStructuredText and AsciiDoc at their headings."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from codesearch_indexer.chunking.chunk import MAX_NAME_LENGTH, Chunk, ChunkKind
from codesearch_indexer.chunking.lines import Lines
from codesearch_indexer.chunking.sections import Section, chunk_sections

_FENCE = re.compile(r" *(`{3,}(?=[^`]*$)|~{3,})")
_MARKDOWN_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_ASCIIDOC_HEADING = re.compile(r"(={1,6}) (\S.*)")
_UNDERLINE = re.compile(r"([=\-~^\"'*+#`])\1{2,}")
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)")
_DECORATION = re.compile(r"<[^<>]*>|\{#[\w-]*\}|:\w+:(?=`)|`|\*\*")


class _Heading(NamedTuple):
    first: int
    row: int
    last: int
    level: int
    title: str


def chunk_markdown(lines: Lines) -> list[Chunk]:
    return _chunk_by_headings(lines, _markdown_headings(lines))


def chunk_underlined(lines: Lines) -> list[Chunk]:
    """reStructuredText, and plain text, whose headings look the same."""
    return _chunk_by_headings(lines, _underlined_headings(lines))


def chunk_asciidoc(lines: Lines) -> list[Chunk]:
    matches = ((row, _ASCIIDOC_HEADING.match(line)) for row, line in enumerate(lines.rows))
    return _chunk_by_headings(lines, (_Heading(row, row, row, len(it[1]), it[2]) for row, it in matches if it))


def _markdown_headings(lines: Lines) -> Iterator[_Heading]:
    has_front_matter = lines.rows[0].rstrip() == "---" and "---" in map(str.rstrip, lines.rows[1:])
    fence = "---" if has_front_matter else ""
    for row, line in enumerate(lines.rows):
        if fence:
            if row and line.lstrip().startswith(fence) and not line.strip().strip(fence[0]):
                fence = ""
        elif opening := _FENCE.match(line):
            fence = opening[1]
        elif heading := _MARKDOWN_HEADING.match(line):
            title = heading[2].rstrip()
            bare = title.rstrip("#")
            yield _Heading(row, row, row, len(heading[1]), bare if bare.endswith(" ") else title)
        elif line.startswith(("===", "---")) and _is_underline(lines, row) and (row < 2 or lines.is_blank(row - 2)):
            yield _Heading(row - 1, row - 1, row, 1 if line[0] == "=" else 2, lines.rows[row - 1])


def _underlined_headings(lines: Lines) -> Iterator[_Heading]:
    levels: dict[tuple[str, bool], int] = {}  # a style's level is the order in which it first appears
    for row, line in enumerate(lines.rows):
        if not _is_underline(lines, row):
            continue
        has_overline = row >= 2 and lines.rows[row - 2].rstrip() == line.rstrip()
        first = row - 1 - has_overline
        if first == 0 or lines.is_blank(first - 1):
            if first >= 2 and lines.rows[first - 2].startswith(".. _"):  # the section's label
                first -= 2
            level = levels.setdefault((line[0], has_overline), len(levels))
            yield _Heading(first, row - 1, row, level, lines.rows[row - 1])


def _is_underline(lines: Lines, row: int) -> bool:
    return row > 0 and _UNDERLINE.fullmatch(lines.rows[row].rstrip()) is not None and not lines.is_blank(row - 1)


def _chunk_by_headings(lines: Lines, found: Iterable[_Heading]) -> list[Chunk]:
    headings = list(found)
    sections = []
    parents: list[tuple[int, str]] = []
    first = None
    for index, heading in enumerate(headings):
        following = headings[index + 1] if index + 1 < len(headings) else None
        last = following.first - 1 if following else lines.whole.last
        parents = [parent for parent in parents if parent[0] < heading.level]
        container = ".".join(title for _, title in parents)
        title = " ".join(_DECORATION.sub("", _LINK.sub(r"\1", heading.title[: 5 * MAX_NAME_LENGTH])).split())
        parents.append((heading.level, title))
        first = heading.first if first is None else first
        # A heading with nothing under it but a subheading opens that subheading's chunk.
        if not following or following.level <= heading.level or lines.trim(heading.last + 1, last):
            sections.append(Section(first, heading.row, last, ChunkKind.TEXT, title, container))
            first = None
    return chunk_sections(lines, sections)
