"""Paths as trigrams with positions, so that a part of one is a phrase. A regular expression would read every path."""

from tantivy import Query

from codesearch_agent.index import schema

END = "\0"
_LENGTH = 3
# The tokenizer cuts at these.
_SPACES = {ord(one): 0x10FF00 + ord(one) for one in " \t\n\r\f"}


def path_grams(path: str) -> str:
    """Of the path between a slash and END. It is padded, so that each character starts one.

    Folders with a dot follow as if they were files. `*.java` matches them too, and looking for `.java/` instead would
    read the positions of every file under `java/`.
    """
    dotted = (folder for folder in path.split("/")[:-1] if "." in folder)
    text = "".join(f"/{one}{END * _LENGTH}" for one in (path, *dotted)).lower().translate(_SPACES)
    return " ".join([text[at : at + _LENGTH] for at in range(len(text) - _LENGTH + 1)])


def path_holds(part: str) -> Query:
    part = part.lower().translate(_SPACES)
    if len(part) < _LENGTH:
        return Query.regex_query(schema.SCHEMA, "path_grams", f"{schema.escaped(part)}.*")
    if len(part) == _LENGTH:
        return schema.term("path_grams", part)
    last = len(part) - _LENGTH
    starts = (*range(0, last, _LENGTH), last)
    return Query.phrase_query(schema.SCHEMA, "path_grams", [(at, part[at : at + _LENGTH]) for at in starts])
