"""The full dotted keys in configuration files, each with its row.

These read lines rather than parse, because templates, comments and mistakes make many real files invalid.
"""

import re
from collections.abc import Iterator

from codesearch_indexer.chunking.chunk import MAX_NAME_LENGTH
from codesearch_indexer.chunking.lines import Lines

Keys = Iterator[tuple[int, str]]

_YAML_KEY = re.compile(r"""( *+(?:- ++)*+)("[^"]*"|'[^']*'|[\w$/.@][^\s#]*?(?: [^\s#]+?){0,4}?) ?:(?:\s+(.*)|$)""")
_YAML_BLOCK_SCALAR = re.compile(r"[|>][-+\d]*\s*(?:#|$)")
_PROPERTY = re.compile(r"\s*+(?:export )?([\w.\-\[\]/@$]++)\s*[=:]")
_TABLE = re.compile(r"\s*+\[\[?([^\[\],=]+)\]\]?\s*(?:[#;]|$)")
_TABLE_KEY = re.compile(r"""\s*+((?:[\w.-]++|"[^"]*+")++)\s*[=:]""")
_JSON_TOKEN = re.compile(r'"((?:[^"\\]++|\\.)*+)"?(\s*:)?|//.*|[{}\[\]]')


def _join(parent: str, key: str) -> str:
    """A key past the limit is never used, so cutting it keeps deep nesting cheap."""
    return (f"{parent}.{key}" if parent else key)[: MAX_NAME_LENGTH + 1]


def yaml_keys(lines: Lines) -> Keys:
    parents: list[tuple[int, str]] = []
    scalar_indent = None
    for row, line in enumerate(lines.rows):
        if scalar_indent is not None and not line[: scalar_indent + 1].strip():
            continue
        scalar_indent = None
        entry = _YAML_KEY.match(line[: 2 * MAX_NAME_LENGTH])
        if entry is None:
            continue
        indent = len(entry[1])
        while parents and parents[-1][0] >= indent:
            parents.pop()
        key = _join(parents[-1][1] if parents else "", entry[2].strip("\"'"))
        parents.append((indent, key))
        if _YAML_BLOCK_SCALAR.match(entry[3] or ""):
            scalar_indent = indent
        yield row, key


def properties_keys(lines: Lines) -> Keys:
    for row, line in enumerate(lines.rows):
        if (entry := _PROPERTY.match(line)) and not (row and lines.rows[row - 1].endswith("\\")):
            yield row, entry[1]


def table_keys(lines: Lines) -> Keys:
    """TOML and INI."""
    table, in_string = "", False
    for row, line in enumerate(lines.rows):
        if not in_string:
            if header := _TABLE.match(line):
                table = header[1].strip().replace('"', "")
                yield row, table
            elif entry := _TABLE_KEY.match(line):
                yield row, _join(table, entry[1].replace('"', ""))
        in_string ^= (line.count('"""') + line.count("'''")) % 2 == 1


def json_keys(lines: Lines) -> Keys:
    parents, key = [""], ""
    for row, line in enumerate(lines.rows):
        for token in _JSON_TOKEN.finditer(line):
            if token[2]:
                key = _join(parents[-1], token[1])
                yield row, key
            elif token[0] in "{[":
                parents.append(key)
            elif token[0] in "}]" and len(parents) > 1:
                parents.pop()
                key = parents[-1]
