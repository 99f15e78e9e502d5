"""What the encoder reads of a chunk. Embedding is most of the cost of indexing, so every token must count."""

import re
from collections.abc import Sequence

from codesearch.identifiers import split_identifier
from codesearch_indexer.chunking import Chunk, ChunkKind
from codesearch_indexer.roles import Role

# Raise this when a chunk would give other text, or MAX_TOKENS changes.
EMBEDDED_TEXT_VERSION = 1
MAX_TOKENS = 64

_MAX_CHARACTERS = 8 * MAX_TOKENS
_MAX_DOC_CHARACTERS = 200
_MIN_BLOCK_LINES = 3
_MAX_CONFIG_ROW = 300
_PREAMBLE_LINE = re.compile(r"\s*(import\b|from\b|use\b|using\b|package\b|require\b|#|/[/*]|\*|[)}\]];?$|\"\S+\"$)")
_WORD = re.compile(r"[^\W_]+")
_DOCSTRING = re.compile(r'""".*?(?:"""|$)|\'\'\'.*?(?:\'\'\'|$)', re.DOTALL)


def embedded_text(path: str, role: Role, chunk: Chunk, lines: Sequence[str]) -> str:
    """The names and the comment as words, then the code. Empty for a chunk that keywords serve well enough."""
    code_lines = [line[:_MAX_CHARACTERS] for line in lines[chunk.code_row - 1 : chunk.end_row] if line.strip()]
    if chunk.kind in (ChunkKind.BLOCK, ChunkKind.TEXT) and not chunk.name:
        code_lines = [line for line in code_lines if not _PREAMBLE_LINE.match(line)]
        if len(code_lines) < _MIN_BLOCK_LINES:
            return ""
    if not _is_worth_a_vector(path, role, chunk):
        return ""
    code = "\n".join(code_lines)
    if chunk.doc:
        code = _DOCSTRING.sub("", code, count=1)
    owner = _words(chunk.container.rpartition(".")[2])
    title = f"{owner}: {_words(chunk.name)}" if owner else _words(chunk.name)
    parts = (title, chunk.doc[:_MAX_DOC_CHARACTERS].rstrip(". "), " ".join(code.split()))
    return ". ".join(part for part in parts if part)[:_MAX_CHARACTERS]


def _is_worth_a_vector(path: str, role: Role, chunk: Chunk) -> bool:
    if role is Role.SOURCE:
        return not chunk.is_trivial or bool(chunk.doc)
    is_readme = role is Role.DOC and path.lower().startswith("readme")
    return (is_readme or role is Role.CONFIG) and chunk.start_row <= _MAX_CONFIG_ROW


def _words(name: str) -> str:
    return " ".join(part.lower() for word in _WORD.findall(name) for part in split_identifier(word))
