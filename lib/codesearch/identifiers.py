"""The words inside names, and inside code."""

import re
from collections.abc import Iterator
from itertools import islice

_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_NAME = re.compile(r"\w{1,100}")
_KEYWORDS = """
    self this def fn fun func function return if else elif elsif for while do then end in is not and or as with
    none null nil undefined true false new final static public private protected override var let val const
    void int char string boolean number struct err try catch except throw throws raise break continue case switch
    the an of to
"""
_NOISE = frozenset(_KEYWORDS.split())


def split_identifier(name: str) -> list[str]:
    """`parseHTTPHeaders_v2` gives parse, HTTP, Headers, v, 2. A name in another script is split at underscores."""
    return _PART.findall(name) if name.isascii() else [part for part in name.split("_") if part]


def as_words(names: str) -> str:
    return " ".join(part.lower() for name in _NAME.findall(names) for part in split_identifier(name))


def condensed(code: str, verbatim: int, max_words: int) -> str:
    """Code for the encoder: whole lines up to about `verbatim` characters, then only the new names, as words.

    That ranks as well as twice as many tokens of the code itself.
    """
    text = "\n".join(filter(None, map(str.strip, code.split("\n"))))
    cut = text.find("\n", verbatim)
    return text if cut < 0 else f"{text[:cut]}\n{' '.join(islice(_new_words(text[cut:], text[:cut]), max_words))}"


def _new_words(code: str, said: str) -> Iterator[str]:
    seen = {*_NOISE, *as_words(said).split()}
    for name in dict.fromkeys(_NAME.findall(code)):
        words = [part.lower() for part in split_identifier(name) if len(part) > 1 and not part.isdigit()]
        if not seen.issuperset(words):
            seen.update(words)
            yield from words
