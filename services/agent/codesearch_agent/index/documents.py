"""The documents of one file."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import PurePosixPath

import xxhash
from tantivy import Document

from codesearch.identifiers import split_identifier
from codesearch.paths import path_text
from codesearch.storage.v1 import storage_pb2 as stored
from codesearch_agent import terms
from codesearch_agent.index.records import Field, encode_record
from codesearch_agent.index.schema import is_on_default_branch, repository_number
from codesearch_agent.index.word_grams import long_words

# How strongly each role competes for a place among the keyword candidates. Ranking has weights of its own.
_CANDIDATE_WEIGHTS = {stored.ROLE_SOURCE: 2.0, stored.ROLE_CONFIG: 1.6, stored.ROLE_EXAMPLE: 1.3}
_EXTRA_NAME_COUNT = 2
_CONSTRUCTOR_NAMES = frozenset({"__init__", "__construct", "constructor", "initialize"})


def _hash(text: str) -> int:
    return xxhash.xxh3_64_intdigest(text.encode())


class FileDocuments:
    def __init__(self, repository: stored.Repository, file: stored.PackedFile, key: int, marks: Sequence[str]) -> None:
        self._repository = repository
        self._file = file
        self._key = key
        self._marks = marks
        self._path = path_text(file.path)

    def whole(self) -> Document:
        file = self._file
        outline = stored.PackedFile(path=file.path, language=file.language, role=file.role, index_time=file.index_time)
        for chunk in file.chunks:
            outline.chunks.add(
                start_row=chunk.start_row,
                end_row=chunk.end_row,
                name=chunk.name,
                container=chunk.container,
                aliases=chunk.aliases,
            )
        document = self._document("file")
        document.add_unsigned("file_id", self._key)
        document.add_unsigned("repository", repository_number(self._repository.incarnation))
        document.add_text("exact_path", self._path)
        document.add_text(
            "order", f"{file.role} {self._repository.name} {self._repository.id} {self._path} {file.blob}"
        )
        # The padding makes a file's last two characters the start of a trigram, like any others.
        document.add_text("grams", file.text + "\n\n")
        for word in long_words(file.text.lower()):
            document.add_text("word_grams", word)
        document.add_bytes("outline", outline.SerializeToString())
        document.add_bytes("text", file.text.encode())
        return document

    def chunks(self) -> Iterator[tuple[Document, bytes]]:
        """Each chunk's document, with its record."""
        lines = self._file.text.split("\n")
        path = PurePosixPath(self._path)
        file_terms, folder_terms = (
            terms.terms_of(path.stem),
            terms.terms_of(" ".join([*path.parts[-4:-1], self._file.language])),
        )
        functions = {chunk.name for chunk in self._file.chunks if chunk.kind == stored.CHUNK_KIND_FUNCTION}
        types = {chunk.name for chunk in self._file.chunks if chunk.kind == stored.CHUNK_KIND_TYPE}
        weight = _CANDIDATE_WEIGHTS.get(self._file.role, 1.0)
        for chunk in self._file.chunks:
            text = "\n".join(lines[chunk.start_row - 1 : chunk.end_row])
            owners = terms.symbol_parts(chunk.container)
            owner = owners[-1] if owners else ""
            fields = [
                terms.terms_of(chunk.name),
                terms.terms_of(" ".join([*owners[-2:], *chunk.bases])),
                terms.terms_of(chunk.doc),
                terms.terms_of(text),
                terms.terms_of(" ".join(chunk.aliases)),
                file_terms,
                folder_terms,
                _symbol_terms(chunk, owner),
            ]
            # A lone brace or `end` answers no question.
            if chunk.is_trivial and chunk.kind == stored.CHUNK_KIND_BLOCK and len(set(fields[Field.BODY])) <= 1:
                continue
            record = encode_record(
                fields,
                repository=repository_number(self._repository.incarnation),
                file=self._key,
                path_hash=_hash(f"{self._repository.id} {self._path}"),
                vector=chunk.vector_id,
                text_hash=_hash("".join(text.split())),
                name_term=terms.term_hash(terms.stem("".join(split_identifier(chunk.name[:100])))) if chunk.name else 0,
                owner_hash=terms.term_hash(chunk.container),
                start_row=chunk.start_row,
                end_row=chunk.end_row,
                code_rows=max(chunk.end_row - chunk.code_row + 1, 1),
                body_length=len(fields[Field.BODY]),
                part=chunk.part,
                kind=chunk.kind,
                role=self._file.role,
                is_trivial=chunk.is_trivial,
                is_private=chunk.name.startswith(("_", "#")),
                is_constructor=chunk.name in _CONSTRUCTOR_NAMES or (bool(owner) and chunk.name == owner),
                is_nested=bool(owner) and owner in functions and owner not in types,
                is_off_default_branch=not is_on_default_branch(self._marks),
            )
            document = self._document("chunk")
            document.add_text("terms", " ".join(chain(*fields, fields[Field.NAME] * _EXTRA_NAME_COUNT)))
            if chunk.vector_id:
                document.add_unsigned("vector", chunk.vector_id)
            # tantivy multiplies a score by log2(2 + prior).
            document.add_float("prior", math.exp2(weight * (0.8 if chunk.is_trivial else 1)) - 2)
            document.add_bytes("record", record)
            yield document, record

    def _document(self, kind: str) -> Document:
        document = Document()
        document.add_text("kind", kind)
        document.add_text("incarnation", self._repository.incarnation)
        document.add_text("language", self._file.language)
        document.add_text("path", self._path.lower())
        document.add_unsigned("file", self._key)
        for mark in self._marks:
            document.add_text("branch", mark)
        return document


def _symbol_terms(chunk: stored.Chunk, owner: str) -> list[str]:
    found = []
    if parts := terms.symbol_parts(chunk.name):
        found += [terms.definition_term(parts[-1]), terms.spelling_term(parts[-1])]
        if len(qualified := [*([owner] if owner else []), *parts]) > 1:
            found.append(terms.definition_term(*qualified[-2:]))
    for alias in chunk.aliases:
        if parts := terms.symbol_parts(alias):
            found += [terms.alias_term(*parts), terms.alias_term(parts[-1])]
            if holder := chunk.name if chunk.kind == stored.CHUNK_KIND_TYPE else owner:
                found.append(terms.alias_term(holder, parts[-1]))
    return found
