"""Cuts a MyBatis mapper at its statements, so that `UserMapper.selectById` finds the SQL too."""

import re
from collections.abc import Iterator
from dataclasses import replace

from codesearch_indexer.chunking.chunk import Chunk, ChunkKind
from codesearch_indexer.chunking.comments import prose_of
from codesearch_indexer.chunking.lines import Lines
from codesearch_indexer.chunking.sections import Section, chunk_sections

_NAMESPACE = re.compile(r"""<(?:mapper|sqlMap)\s+namespace\s*=\s*["']([^"'<>]*)["']""")
_TOKEN = re.compile(
    r"(?P<comment><!--.*?(?:-->|\Z))|<!\[CDATA\[.*?(?:\]\]>|\Z)"
    r"|<(?P<slash>/?)(?P<tag>select|insert|update|delete|sql|resultMap)(?P<attributes>\s[^<>]*+)?>",
    re.DOTALL,
)
_ID = re.compile(r"""\sid\s*=\s*["']([^"']*)["']""")


def mapper_namespace(text: str) -> str | None:
    declared = _NAMESPACE.search(text)
    return declared[1] if declared else None


def chunk_mapper(lines: Lines, text: str, namespace: str) -> list[Chunk]:
    sections = list(_statements(lines, text, namespace))
    rest = lines.trim(sections[-1].last + 1, lines.whole.last) if sections else None
    if rest and rest.first == rest.last:  # </mapper>
        sections[-1] = replace(sections[-1], last=rest.last)
    return chunk_sections(lines, sections)


def _statements(lines: Lines, text: str, namespace: str) -> Iterator[Section]:
    comment = None
    opened = None
    for token in _TOKEN.finditer(text):
        if token["comment"]:
            comment = token
        elif token["slash"] and opened:
            yield replace(opened, last=lines.row_at(token.end() - 1))
            opened = None
        elif token["tag"] and (name := _ID.search(token["attributes"] or "")):
            row = first = lines.row_at(token.start())
            doc = ""
            if comment and not text[comment.end() : token.start()].strip():
                first, doc = lines.row_at(comment.start()), prose_of(comment[0])
            kind = ChunkKind.TYPE if token["tag"] == "resultMap" else ChunkKind.FUNCTION
            opened, comment = Section(first, row, row, kind, name[1], namespace, doc), None
