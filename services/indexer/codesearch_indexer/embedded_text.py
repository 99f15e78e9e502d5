"""What the encoder reads of a chunk. Embedding is most of the cost of indexing, so every token must count."""

import re
from collections.abc import Sequence
from itertools import islice

from codesearch.identifiers import as_words, gist
from codesearch_indexer.chunking import Chunk, ChunkKind
from codesearch_indexer.roles import Role

# Raise this when a chunk would give other text, or MAX_TOKENS changes.
EMBEDDED_TEXT_VERSION = 2
MAX_TOKENS = 96

_MAX_CHARACTERS = 8 * MAX_TOKENS
_MAX_DOC_CHARACTERS = 240
_MIN_BLOCK_LINES = 3
_MAX_CONFIG_ROW = 300
_DOCSTRING = re.compile(r'""".*?(?:"""|$)|\'\'\'.*?(?:\'\'\'|$)', re.DOTALL)


def embedded_text(path: str, role: Role, chunk: Chunk, lines: Sequence[str]) -> str:
    """The names, the comment, and the gist of the code. Empty for a chunk that keywords serve well enough.

    The path is left out, so that a renamed file keeps its vectors.
    """
    if not _is_worth_a_vector(path, role, chunk):
        return ""
    code = "\n".join(line[:_MAX_CHARACTERS] for line in lines[chunk.code_row - 1 : chunk.end_row])
    if role is Role.DOC:
        return " ".join(code.split())[:_MAX_CHARACTERS]
    if chunk.doc:
        code = _DOCSTRING.sub("", code, count=1)
    title = ": ".join(filter(None, (as_words(chunk.container.rpartition(".")[2]), as_words(chunk.name))))
    doc = chunk.doc[:_MAX_DOC_CHARACTERS].rstrip(". ")
    words = " ".join(islice(gist(code, f"{title} {doc}"), MAX_TOKENS))
    return ". ".join(filter(None, (title, doc, words)))[:_MAX_CHARACTERS]


def _is_worth_a_vector(path: str, role: Role, chunk: Chunk) -> bool:
    is_definition = chunk.kind in (ChunkKind.FUNCTION, ChunkKind.TYPE)
    if not is_definition and (chunk.is_trivial or chunk.end_row - chunk.start_row + 1 < _MIN_BLOCK_LINES):
        return False
    if role is Role.SOURCE:
        return not chunk.is_trivial or bool(chunk.doc)
    is_readme = role is Role.DOC and path.lower().startswith("readme")
    return (is_readme or role is Role.CONFIG) and chunk.start_row <= _MAX_CONFIG_ROW
