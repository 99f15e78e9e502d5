"""The index holds chunks, files, each file's unit of names, each repository's state and tables, and one mark."""

from collections.abc import Collection, Iterable, Sequence, Set
from pathlib import Path

import tantivy
from tantivy import Occur, Query

from codesearch.storage.v1.storage_pb2 import Repository
from codesearch_agent.index.word_grams import WORD_GRAM_LENGTH

# Part of the folder's name. Raise it when fields, records or terms change.
INDEX_VERSION = 10
# A second kind, of chunks that get a vector.
EMBEDDED = "embedded"
# A branch mark, of files that no branch holds.
ONLY_IN_TAGS = "tags"
# A set of terms becomes an automaton at each search, which costs as much as looking up this many.
_FEW_TERMS = 64


def _build_schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()

    def keyword(name: str, *, stored: bool = False, fast: bool = False) -> None:
        builder.add_text_field(name, stored=stored, fast=fast, tokenizer_name="raw", index_option="basic")

    keyword("kind")
    keyword("incarnation")
    # Chunks, files and units.
    keyword("branch", stored=True)
    keyword("language")
    keyword("path")
    builder.add_text_field("path_grams", tokenizer_name="whitespace", index_option="position")
    builder.add_unsigned_field("file", indexed=True)
    builder.add_unsigned_field("repository_number", fast=True)
    # Chunks.
    builder.add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    builder.add_unsigned_field("vector", indexed=True, fast=True)
    builder.add_float_field("prior", fast=True)
    builder.add_bytes_field("record", stored=True)
    # Files.
    builder.add_unsigned_field("file_id", indexed=True, stored=True)
    keyword("exact_path")
    keyword("order", fast=True)
    builder.add_text_field("grams", tokenizer_name="trigrams", index_option="basic")
    builder.add_text_field("word_grams", tokenizer_name="word_grams", index_option="basic")
    builder.add_unsigned_field("repository", stored=True)
    builder.add_bytes_field("outline", stored=True)
    builder.add_bytes_field("text", stored=True)
    # Units, which have a `repository` too.
    builder.add_unsigned_field("unit_id", fast=True)
    builder.add_text_field("names", tokenizer_name="whitespace", index_option="basic")
    builder.add_bytes_field("unit", stored=True)
    builder.add_bytes_field("anchors", stored=True)
    # States and tables. A mark has a random `snapshot`, which tells one commit from another.
    keyword("state_of", stored=True)
    for name in ("snapshot", "skipped", "file_keys", "frequencies"):
        builder.add_bytes_field(name, stored=True)
    return builder.build()


SCHEMA = _build_schema()


def open_index(folder: Path) -> tantivy.Index:
    folder.mkdir(parents=True, exist_ok=True)
    index = tantivy.Index(SCHEMA, str(folder))
    trigrams = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.ngram(3, 3)).filter(tantivy.Filter.lowercase())
    index.register_tokenizer("trigrams", trigrams.build())
    word_grams = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.ngram(WORD_GRAM_LENGTH, WORD_GRAM_LENGTH))
    index.register_tokenizer("word_grams", word_grams.build())
    index.register_tokenizer("whitespace", tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace()).build())
    index.config_reader("manual")
    return index


def repository_number(incarnation: str) -> int:
    return int(incarnation, 16)


def order_of(repository: Repository, role: int, path: str, blob: str) -> str:
    """The order in which exact search lists files."""
    return f"{role} {repository.name}\t{repository.id} {path} {blob}"


def parts_of_order(order: str) -> tuple[int, str, str]:
    """The role, the repository's id and the path."""
    named, _, rest = order.rpartition(" ")[0].partition("\t")
    repo_id, _, path = rest.partition(" ")
    return int(named.partition(" ")[0]), repo_id, path


def branch_marks(incarnation: str, served: Sequence[str], holding: Collection[str], tags: Set[str]) -> list[str]:
    """Which branches hold a file, as differences from the default: a new branch touches only the files it changes."""
    default, *others = served
    if default in holding:
        return [f"={incarnation}", *(f"-{incarnation}{branch}" for branch in others if branch not in holding)]
    marks = [f"+{incarnation}{branch}" for branch in others if branch in holding]
    return [*marks, ONLY_IN_TAGS] if tags >= set(holding) else marks


def is_on_default_branch(marks: Iterable[str]) -> bool:
    return any(mark.startswith("=") for mark in marks)


def is_on_branch(marks: Collection[str], incarnation: str, branch: str) -> bool:
    is_inherited = f"={incarnation}" in marks and f"-{incarnation}{branch}" not in marks
    return is_inherited or f"+{incarnation}{branch}" in marks


def on_default_branch(incarnation: str) -> Query:
    return term("branch", f"={incarnation}")


def on_branch(incarnations: Collection[str], branch: str) -> Query:
    """Matches as `is_on_branch` does, in repositories that serve this branch."""
    inherited = all_of(
        [any_term("branch", [f"={one}" for one in incarnations])],
        but_not=[any_term("branch", [f"-{one}{branch}" for one in incarnations])],
    )
    return any_of([inherited, any_term("branch", [f"+{one}{branch}" for one in incarnations])])


def of_repository(kind: str, incarnation: str) -> Query:
    return all_of([term("kind", kind), term("state_of", incarnation)])


def escaped(text: str) -> str:
    """For one of tantivy's regular expressions."""
    return "".join(f"\\x{{{ord(one):x}}}" for one in text)


def term(field: str, value: str | int) -> Query:
    return Query.term_query(SCHEMA, field, value, "basic")


def any_term(field: str, values: Sequence[str] | Sequence[int]) -> Query:
    if len(values) == 1:
        return term(field, values[0])
    if not 0 < len(values) <= _FEW_TERMS:
        return Query.term_set_query(SCHEMA, field, values)
    return Query.const_score_query(any_of(term(field, value) for value in values), 1)


def any_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def all_of(queries: Iterable[Query], but_not: Iterable[Query] = ()) -> Query:
    return Query.boolean_query([*((Occur.Must, one) for one in queries), *((Occur.MustNot, one) for one in but_not)])


def count(searcher: tantivy.Searcher, query: Query) -> int:
    return int(searcher.search(query, 1, count=True).count)  # type: ignore[attr-defined]


def addresses(searcher: tantivy.Searcher, query: Query, limit: int) -> list[tantivy.DocAddress]:
    return [address for _, address in searcher.search(query, max(limit, 1), count=False).hits]
