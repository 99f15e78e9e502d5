"""A pack's files as terms and records. This is most of the cost of indexing them, and needs no open index."""

import pickle
from collections.abc import Iterator
from itertools import chain
from pathlib import PurePosixPath
from typing import NamedTuple

import xxhash

from codesearch.blob_format import decode_blob
from codesearch.paths import path_text
from codesearch.storage.v1 import storage_pb2 as stored
from codesearch_agent.index.frequencies import Frequencies
from codesearch_agent.index.path_grams import path_grams
from codesearch_agent.index.priors import prior_of
from codesearch_agent.index.records import Field, Records, encode_record
from codesearch_agent.index.schema import is_on_default_branch, order_of, repository_number
from codesearch_agent.index.templates import ANCHOR_WIDTH, anchors_in
from codesearch_agent.index.unit_terms import unit_terms
from codesearch_agent.index.units import Unit
from codesearch_agent.index.word_grams import long_words
from codesearch_agent.query import terms

_EXTRA_NAME_COUNT = 2
_CONTEXT_CHARACTERS = 100
_MARKUP_LANGUAGES = frozenset({"html", "xml", "css", "scss", "less", "sql"})
_CONSTRUCTOR_NAMES = frozenset({"__init__", "__construct", "constructor", "initialize"})

# The files wanted from a pack, by path and blob: each one's key and branch marks.
Places = dict[tuple[bytes, str], tuple[int, list[str]]]


class AnalysedChunk(NamedTuple):
    terms: str
    vector: int
    prior: float
    record: bytes


class AnalysedFile(NamedTuple):
    key: int
    marks: list[str]
    path: str
    path_grams: str
    language: str
    order: str
    outline: bytes
    text: str
    long_words: list[str]
    unit: bytes
    names: str
    anchors: bytes
    chunks: list[AnalysedChunk]


class AnalysedPack(NamedTuple):
    files: list[AnalysedFile]
    frequencies: Frequencies


def _hash(text: str) -> int:
    return xxhash.xxh3_64_intdigest(text.encode())


def analyse_pack(repository: bytes, places: Places, pack: bytes) -> bytes:
    """A pickled AnalysedPack, so that the process which only hands it on need not unpack it."""
    owner = stored.Repository.FromString(repository)
    files = [
        _analyse_file(owner, file, *places[file.path, file.blob])
        for file in decode_blob(stored.Pack, pack).files
        if (file.path, file.blob) in places
    ]
    frequencies = Frequencies.of(Records([chunk.record for file in files for chunk in file.chunks]))
    return pickle.dumps(AnalysedPack(files, frequencies))


def _analyse_file(repository: stored.Repository, file: stored.PackedFile, key: int, marks: list[str]) -> AnalysedFile:
    path = path_text(file.path)
    outline = stored.PackedFile(path=file.path, language=file.language, role=file.role, index_time=file.index_time)
    for chunk in file.chunks:
        outline.chunks.add(
            start_row=chunk.start_row,
            end_row=chunk.end_row,
            name=chunk.name,
            container=chunk.container,
            aliases=chunk.aliases,
            kind=chunk.kind,
            part=chunk.part,
            definition_start_row=chunk.definition_start_row,
            definition_end_row=chunk.definition_end_row,
        )
    unit = stored.PackedFile(path=file.path, language=file.language, role=file.role, symbols=file.symbols)
    anchors = anchors_in(path, file)
    return AnalysedFile(
        key=key,
        marks=marks,
        path=path,
        path_grams=path_grams(path),
        language=file.language,
        order=order_of(repository, file.role, path, file.blob),
        outline=outline.SerializeToString(),
        text=file.text,
        long_words=long_words(file.text.lower()),
        unit=unit.SerializeToString(),
        names=" ".join(unit_terms(Unit(key, 0, unit), anchors[::ANCHOR_WIDTH], is_on_default_branch(marks))),
        anchors=anchors.tobytes(),
        chunks=list(_analyse_chunks(repository, file, key, marks)),
    )


def _analyse_chunks(
    repository: stored.Repository, file: stored.PackedFile, key: int, marks: list[str]
) -> Iterator[AnalysedChunk]:
    lines = file.text.split("\n")
    path = PurePosixPath(shown_path := path_text(file.path))
    file_name = terms.module_name(path)
    file_terms, folder_terms = (
        terms.terms_of(file_name),
        terms.terms_of(" ".join([*path.parts[-4:-1], file.language])),
    )
    functions = {chunk.name for chunk in file.chunks if chunk.kind == stored.CHUNK_KIND_FUNCTION}
    types = {chunk.name for chunk in file.chunks if chunk.kind == stored.CHUNK_KIND_TYPE}
    contexts = {
        chunk.name: terms.terms_of(chunk.doc[:_CONTEXT_CHARACTERS])
        for chunk in file.chunks
        if chunk.kind == stored.CHUNK_KIND_TYPE and chunk.doc
    }
    file_facts = {
        "repository": repository_number(repository.incarnation),
        "file": key,
        "path_hash": _hash(f"{repository.id} {shown_path}"),
        "file_term": terms.name_hash(file_name),
        "folder_hash": terms.term_hash(f"{repository.id} {path.parent}"),
        "file_chunks": len(file.chunks),
        "is_markup": file.language in _MARKUP_LANGUAGES,
        "is_off_default_branch": not is_on_default_branch(marks),
    }
    for chunk in file.chunks:
        text = "\n".join(lines[chunk.start_row - 1 : chunk.end_row])
        owners = terms.symbol_parts(chunk.container)
        owner = owners[-1] if owners else ""
        # Rust keeps a file's tests inside it.
        role = stored.ROLE_TEST if file.language == "rust" and "tests" in owners else file.role
        fields = [
            terms.terms_of(chunk.name),
            terms.terms_of(" ".join([*owners[-2:], *chunk.bases])),
            terms.terms_of(chunk.doc),
            terms.terms_of(text),
            terms.terms_of(" ".join(chunk.aliases)),
            file_terms,
            folder_terms,
            _symbol_terms(chunk, owner),
            contexts.get(owner, []),
        ]
        # A lone brace or `end` answers no question.
        if chunk.is_trivial and chunk.kind == stored.CHUNK_KIND_BLOCK and len(set(fields[Field.BODY])) <= 1:
            continue
        record = encode_record(
            fields,
            **file_facts,
            vector=chunk.vector_id,
            text_hash=_hash("".join(text.split())),
            name_term=terms.name_hash(chunk.name),
            owner_term=terms.name_hash(owner),
            owner_hash=terms.term_hash(chunk.container),
            start_row=chunk.start_row,
            end_row=chunk.end_row,
            code_rows=max(chunk.end_row - chunk.code_row + 1, 1),
            body_length=len(fields[Field.BODY]),
            part=chunk.part,
            kind=chunk.kind,
            role=role,
            is_trivial=chunk.is_trivial,
            is_private=chunk.name.startswith(("_", "#")),
            is_constructor=chunk.name in _CONSTRUCTOR_NAMES or (bool(owner) and chunk.name == owner),
            is_nested=bool(owner) and owner in functions and owner not in types,
            is_anonymous=chunk.is_anonymous,
        )
        yield AnalysedChunk(
            terms=" ".join(chain(*fields, fields[Field.NAME] * _EXTRA_NAME_COUNT)),
            vector=chunk.vector_id,
            prior=prior_of(role, chunk.is_trivial),
            record=record,
        )


def _symbol_terms(chunk: stored.Chunk, owner: str) -> list[str]:
    found = []
    if chunk.is_prototype:
        found += _declared_terms(chunk.name, [owner], is_code=True)
    elif not chunk.is_anonymous and (parts := terms.symbol_parts(chunk.name)):
        found.append(terms.definition_term(parts[-1]))
        if not chunk.part:
            found.append(terms.spelling_term(parts[-1]))
        if len(qualified := [*([owner] if owner else []), *parts]) > 1:
            found.append(terms.definition_term(*qualified[-2:]))
    # A name in a function's chunk is inside that function, or shares a line with it.
    holders = [chunk.name] if chunk.kind == stored.CHUNK_KIND_TYPE else [chunk.name, owner]
    for alias in chunk.aliases:
        found += _declared_terms(alias, holders, is_code=chunk.kind != stored.CHUNK_KIND_TEXT)
    return found


def _declared_terms(name: str, holders: list[str], is_code: bool) -> list[str]:
    parts = terms.symbol_parts(name)
    if not parts:
        return []
    # Keys in data and translations repeat the names in code, however those are spelled.
    spelled = [terms.alias_spelling_term(parts[-1])] if is_code else []
    qualified = (terms.alias_term(holder, parts[-1]) for holder in holders if holder)
    return [terms.alias_term(*parts), terms.alias_term(parts[-1]), *spelled, *qualified]
