"""A file's bytes as text, or the reason why it is not indexed."""

import codecs
import re
from collections.abc import Sequence
from enum import StrEnum

DEFAULT_ENCODINGS = ("utf_8", "gb18030", "utf_16", "cp1252")

_MAX_DAMAGED_SHARE = 0.1  # of the characters outside ASCII
_MAX_CONTROL_SHARE = 0.02
_CONTROL_BYTES = bytes([*range(8), *range(14, 27), *range(28, 32)])
_HIGH_BYTE_RUN = re.compile(rb"[\x80-\xff]+")
_LFS_POINTER_START = "version https://git-lfs.github.com/spec/"
_LFS_POINTER_MAX_LENGTH = 1024
_MINIFIED_MIN_LENGTH = 5000
_MINIFIED_LINE_LENGTH = 500
_MINIFIED_MAX_ORDINARY_LINES = 10


class SkipReason(StrEnum):
    BINARY = "binary"
    LFS_POINTER = "LFS pointer"
    MINIFIED = "minified"
    EMPTY = "empty"
    TOO_LARGE = "too large"
    SYMLINK = "symlink"
    SUBMODULE = "submodule"


class SkippedFile(Exception):
    def __init__(self, reason: SkipReason) -> None:
        super().__init__(reason)
        self.reason = reason


def read_text(data: bytes, encodings: Sequence[str] = DEFAULT_ENCODINGS) -> str:
    """Decode a file: no BOM, and "\\n" for CRLF. Raises SkippedFile when there is nothing worth indexing."""
    text = _decode(data, encodings).removeprefix("\ufeff").replace("\r\n", "\n")
    if "\0" in text:
        raise SkippedFile(SkipReason.BINARY)
    if not text or text.isspace():
        raise SkippedFile(SkipReason.EMPTY)
    if len(text) < _LFS_POINTER_MAX_LENGTH and text.startswith(_LFS_POINTER_START):
        raise SkippedFile(SkipReason.LFS_POINTER)
    if _is_minified(text):
        raise SkippedFile(SkipReason.MINIFIED)
    return text


def _decode(data: bytes, encodings: Sequence[str]) -> str:
    """Use the first encoding that fits.

    Statistical detectors are made for prose: in code with a few Chinese comments, they take GBK for Latin-1.
    """
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf_16", "replace")
    controls = len(data) - len(data.translate(None, _CONTROL_BYTES))
    if b"\0" in data or controls > 1 + _MAX_CONTROL_SHARE * len(data):
        raise SkippedFile(SkipReason.BINARY)
    fitting = (text for encoding in encodings if (text := _decode_if_fitting(data, encoding)) is not None)
    first = next(fitting, None)
    if first is None:
        raise SkippedFile(SkipReason.BINARY)
    # "Müller" in Latin-1 is also valid GBK, where the ü swallows the l.
    swallows_letters = len(first.encode("ascii", "ignore")) < len(data.decode("ascii", "ignore"))
    return next(fitting, first) if swallows_letters and _has_lone_high_bytes(data) else first


def _decode_if_fitting(data: bytes, encoding: str) -> str | None:
    if codecs.lookup(encoding).name == "utf-16":  # nearly anything decodes as UTF-16, so it needs its BOM
        return None
    text = data.decode(encoding, "replace")
    damaged = len(text) - len(data.decode(encoding, "ignore"))
    return text if damaged <= _MAX_DAMAGED_SHARE * (len(text) - len(text.encode("ascii", "ignore"))) else None


def _has_lone_high_bytes(data: bytes) -> bool:
    """Accented letters mostly stand alone among ASCII ones; Chinese characters come in runs."""
    runs = [len(run) for run in _HIGH_BYTE_RUN.findall(data)]
    return runs.count(1) > sum(run for run in runs if run > 2)


def _is_minified(text: str) -> bool:
    """Nearly all of the file is long lines of dense syntax. Long prose, or one long word, is not that."""
    if len(text) < _MINIFIED_MIN_LENGTH or len(text) < text.count("\n") * 200:
        return False
    lines = text.split("\n")
    packed = sum(len(line) for line in lines if len(line) >= _MINIFIED_LINE_LENGTH and _is_dense(line))
    ordinary = sum(0 < len(line) < 120 and not line.lstrip().startswith(("/", "*")) for line in lines)
    return packed > 0.9 * len(text) and ordinary <= _MINIFIED_MAX_ORDINARY_LINES


def _is_dense(line: str) -> bool:
    return sum(map(line.count, '{}()[];:="')) > 0.04 * len(line)
