"""Cuts a file into chunks: code by definition, other text into windows."""

from codesearch.languages import language_of
from codesearch_indexer.chunking.chunk import Chunk, ChunkKind
from codesearch_indexer.chunking.lines import Lines, WindowSize
from codesearch_indexer.chunking.parsing import grammar_name, parse_and_chunk

__all__ = ["CHUNKER_VERSION", "Chunk", "ChunkKind", "chunk_file"]

# Raise this whenever the same file would give other chunks: stored chunks of another version are made again.
CHUNKER_VERSION = 1


def chunk_file(path: str, text: str) -> list[Chunk]:
    """Return chunks in order. They never overlap, and every non-blank line is in one."""
    language, lines = language_of(path), Lines(text)
    if grammar := grammar_name(path, language, text):
        return parse_and_chunk(grammar, lines, lines.whole)
    windows = lines.windows(lines.whole, WindowSize(30, 50, 4000))
    return [Chunk(first + 1, last + 1, first + 1, ChunkKind.TEXT) for first, last in windows]
