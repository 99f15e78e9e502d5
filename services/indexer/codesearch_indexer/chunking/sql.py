"""Cuts SQL at its statements. A table, view or routine is a chunk; runs of other statements share windows."""

import re
from collections.abc import Iterator

from codesearch_indexer.chunking.chunk import Chunk, ChunkKind
from codesearch_indexer.chunking.comments import is_licence, prose_of
from codesearch_indexer.chunking.lines import Lines, Names, Span
from codesearch_indexer.chunking.sections import Section, chunk_sections

_STATEMENT = re.compile(
    r"(\s*+)(create|alter|drop|insert|update|delete|select|with|grant|comment on|lock|set|use|delimiter)\b", re.I
)
_CREATE = re.compile(
    r"\s*+create\s+(?:\S+\s+){0,5}?(table|view|type|function|procedure|trigger|package(?: body)?)\s+"
    r"(?:if not exists\s+)?([\w.$`\"\[\]]+)",
    re.I,
)
_COLUMN = re.compile(
    r"\s*+,?\s*+(?!(?:primary|unique|key|index|constraint|foreign|check|fulltext|references|on)\b)"
    r"[`\"\[]?(\w++)[`\"\]]?\s+\w",
    re.I,
)
_TABLE_COMMENT = re.compile(r"^\s*+\)[^\n]{0,300}?\bcomment\s*=?\s*'([^']*)'", re.I | re.MULTILINE)
_ROUTINE_END = re.compile(r"(?:end\b(?! (?:if|loop|while|case|repeat)\b)|\$\w*\$|/$|go$)", re.I)
_QUOTES = str.maketrans("", "", '`"[]')
_COMMENT_STARTS = ("--", "#", "/*", "*")
_MAX_LEADING_ROWS = 30


def chunk_sql(lines: Lines) -> list[Chunk]:
    sections = list(_definitions(lines))
    columns = (
        (row, column[1])
        for section in sections
        if section.kind is ChunkKind.TYPE
        for row in range(section.code_row + 1, section.last + 1)
        if (column := _COLUMN.match(lines.rows[row])) and not _STATEMENT.match(lines.rows[row])
    )
    return chunk_sections(lines, sections, Names(columns))


def _definitions(lines: Lines) -> Iterator[Section]:
    created = [(row, match) for row, line in enumerate(lines.rows) if (match := _CREATE.match(line[:500]))]
    free_row = 0
    for index, (row, match) in enumerate(created):
        limit = created[index + 1][0] - 1 if index + 1 < len(created) else lines.whole.last
        is_type = match[1].lower() in ("table", "view", "type")
        last = _statement_end(lines, row, limit) if is_type else _routine_end(lines, row, limit)
        first = _leading_row(lines, Span(max(free_row, row - _MAX_LEADING_ROWS), row))
        schema, _, name = match[2].translate(_QUOTES).rpartition(".")
        comments = [line for line in lines.rows[first:row] if not _STATEMENT.match(line)]
        comment = "\n".join(_TABLE_COMMENT.findall(lines.text(row, last)) or comments)
        kind = ChunkKind.TYPE if is_type else ChunkKind.FUNCTION
        yield Section(first, row, last, kind, name, schema, "" if is_licence(comment) else prose_of(comment))
        free_row = last + 1


def _leading_row(lines: Lines, span: Span) -> int:
    """Take in the comments above a definition, and the DROP that makes way for it."""
    row = span.last
    while row > span.first and lines.rows[row - 1].lstrip().lower().startswith((*_COMMENT_STARTS, "drop ")):
        row -= 1
    return row


def _statement_end(lines: Lines, first: int, limit: int) -> int:
    for row in range(first, limit + 1):
        if lines.rows[row].partition("--")[0].rstrip().endswith(";"):
            # PostgreSQL and Oracle describe a table and its columns in statements of their own.
            while (rest := lines.trim(row + 1, limit)) and lines.rows[rest.first].lower().startswith("comment on"):
                row = rest.first
            return row
    return limit


def _routine_end(lines: Lines, first: int, limit: int) -> int:
    """A routine's body has semicolons of its own, so it runs to its last unindented END or closing quote."""
    ends = (row for row in range(limit, first, -1) if _ROUTINE_END.match(lines.rows[row]))
    return next(ends, None) or _statement_end(lines, first, limit)
