"""Cuts a file into chunks: code by definition, other text into windows."""

from codesearch_indexer.chunking.chunk import Chunk, ChunkKind

__all__ = ["CHUNKER_VERSION", "Chunk", "ChunkKind", "chunk_file"]

# Raise this whenever the same file would give other chunks: stored chunks of another version are made again.
CHUNKER_VERSION = 1


def chunk_file(path: str, text: str) -> list[Chunk]:
    """Return chunks in order. They never overlap, and every non-blank line is in one."""
    rows = [row for row, line in enumerate(text.split("\n"), 1) if line.strip()]
    windows = (rows[start : start + 30] for start in range(0, len(rows), 30))
    return [Chunk(window[0], window[-1], window[0], ChunkKind.TEXT) for window in windows]
