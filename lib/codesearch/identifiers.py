"""The words inside a name."""

import re

_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")


def split_identifier(name: str) -> list[str]:
    """`parseHTTPHeaders_v2` gives parse, HTTP, Headers, v, 2. A name in another script is split at underscores."""
    return _PART.findall(name) if name.isascii() else [part for part in name.split("_") if part]
