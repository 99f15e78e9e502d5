"""Picks a file's grammar and runs the parser."""

import re
from collections.abc import Callable
from functools import cache

from tree_sitter import Language, Parser

from codesearch_indexer.chunking.chunk import Chunk
from codesearch_indexer.chunking.code import chunk_code
from codesearch_indexer.chunking.grammars import GRAMMARS
from codesearch_indexer.chunking.lines import Lines, Span

_CPP_IN_HEADER = re.compile(r"^[ \t]*(?:class \w|namespace\b|template ?<|public:|#include <\w+>)", re.MULTILINE)


def grammar_name(path: str, language: str, text: str) -> str | None:
    extension = path.rpartition(".")[2].lower()
    if extension == "tsx":
        return "tsx"
    if extension == "h" and _CPP_IN_HEADER.search(text):
        return "c++"
    return language if language in GRAMMARS else None


def parse_and_chunk(name: str, lines: Lines, span: Span, code: Span) -> list[Chunk]:
    """Cover a span with chunks. Only `code`, which lies inside it, goes to the parser."""
    grammar = GRAMMARS[name]
    # Empty lines in front keep the rows right. Some scanners never stop unless a newline ends the input.
    source = ("\n" * code.first + lines.text(*code) + "\n").encode(errors="replace")
    tree = Parser(_language(grammar.load)).parse(source)
    return chunk_code(tree.root_node, source, lines, grammar, span)


@cache
def _language(load: Callable[[], object]) -> Language:
    return Language(load())
