"""Analysed files as tantivy's documents."""

from collections.abc import Iterator, Sequence

from tantivy import Document

from codesearch_agent.index.analysis import AnalysedChunk, AnalysedFile
from codesearch_agent.index.schema import EMBEDDED, repository_number


def documents_of(incarnation: str, files: Sequence[AnalysedFile]) -> Iterator[Document]:
    # Files apart from chunks, so that reading a chunk's record never decompresses a file's text.
    yield from (_file_document(incarnation, file) for file in files)
    yield from (_unit_document(incarnation, file) for file in files)
    yield from (_chunk_document(incarnation, file, chunk) for file in files for chunk in file.chunks)


def _file_document(incarnation: str, file: AnalysedFile) -> Document:
    document = _document("file", incarnation, file)
    document.add_unsigned("file_id", file.key)
    document.add_unsigned("repository", repository_number(incarnation))
    document.add_text("exact_path", file.path)
    document.add_text("order", file.order)
    # The padding makes a file's last two characters the start of a trigram, like any others.
    document.add_text("grams", file.text + "\n\n")
    for word in file.long_words:
        document.add_text("word_grams", word)
    document.add_bytes("outline", file.outline)
    document.add_bytes("text", file.text.encode())
    return document


def _unit_document(incarnation: str, file: AnalysedFile) -> Document:
    document = _document("unit", incarnation, file)
    document.add_unsigned("unit_id", file.key)
    document.add_unsigned("repository", repository_number(incarnation))
    document.add_text("names", file.names)
    document.add_bytes("unit", file.unit)
    document.add_bytes("anchors", file.anchors)
    return document


def _chunk_document(incarnation: str, file: AnalysedFile, chunk: AnalysedChunk) -> Document:
    document = _document("chunk", incarnation, file)
    document.add_text("terms", chunk.terms)
    if chunk.vector:
        document.add_unsigned("vector", chunk.vector)
        document.add_text("kind", EMBEDDED)
    document.add_float("prior", chunk.prior)
    document.add_bytes("record", chunk.record)
    return document


def _document(kind: str, incarnation: str, file: AnalysedFile) -> Document:
    document = Document()
    document.add_text("kind", kind)
    document.add_text("incarnation", incarnation)
    document.add_text("language", file.language)
    document.add_text("path", file.path.lower())
    document.add_text("path_grams", file.path_grams)
    document.add_unsigned("file", file.key)
    document.add_unsigned("repository_number", repository_number(incarnation))
    for mark in file.marks:
        document.add_text("branch", mark)
    return document
