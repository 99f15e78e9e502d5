"""Finds damage in an index's files. tantivy writes a checksum at the end of each, and does not look at it again."""

import errno
import json
import os
import struct
import zlib
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

_META = "meta.json"
_SOUND_AT_STOP = "sound-at-stop.json"
_SOUND_FILES = TypeAdapter(dict[str, tuple[int, int]])
_SEGMENT_PARTS = ("fast", "fieldnorm", "idx", "pos", "store", "term")
# A file is its body, a footer in JSON, and then the footer's length and a magic number.
_TAIL = struct.Struct("<II")
_MAGIC = 1337
_MAX_FOOTER_BYTES = 1000
_BLOCK_BYTES = 2**20


def is_panic(error: BaseException) -> bool:
    """How tantivy may meet damage. It is no Exception, and its class cannot be imported."""
    return type(error).__name__ == "PanicException"


def indexes_in(folder: Path) -> list[Path]:
    return sorted(meta.parent for meta in folder.glob(f"index-*/{_META}"))


class IndexChecker:
    """Safe beside a writer. Its methods block."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._sound: dict[str, tuple[int, int]] = {}  # the size and time of each file when it was read

    def find_damage(self, *, read_all: bool = False) -> str:
        """Names a damaged file, if there is one. Without `read_all`, only files that changed are read."""
        try:
            names = self._files()
            self._sound = {} if read_all else {name: self._sound[name] for name in names & self._sound.keys()}
            # A merge may have replaced the file meanwhile.
            return next((name for name in sorted(names) if not self._is_sound(name) and name in self._files()), "")
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return _META

    def leave_record(self) -> None:
        """Tells the next start which files are sound. Without it, that start reads them all."""
        with suppress(OSError):
            (self._folder / _SOUND_AT_STOP).write_bytes(_SOUND_FILES.dump_json(self._sound.copy()))

    def take_record(self) -> bool:
        """Whether there was one. It serves once, so that damage which ends the process is found by the next start."""
        try:
            record = (self._folder / _SOUND_AT_STOP).read_bytes()
            (self._folder / _SOUND_AT_STOP).unlink()
            self._sound = _SOUND_FILES.validate_json(record)
        except (OSError, ValueError):
            return False
        return True

    def _files(self) -> set[str]:
        names: set[str] = set()
        for segment in json.loads((self._folder / _META).read_bytes())["segments"]:
            stem = segment["segment_id"].replace("-", "")
            names.update(f"{stem}.{part}" for part in _SEGMENT_PARTS)
            if deletes := segment["deletes"]:
                names.add(f"{stem}.{deletes['opstamp']}.del")
        return names

    def _is_sound(self, name: str) -> bool:
        path = self._folder / name
        try:
            status = path.stat()
            state = (status.st_size, status.st_mtime_ns)
            if self._sound.get(name) != state and not _matches_checksum(path):
                return False
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.EIO):
                return False
            raise
        self._sound[name] = state
        return True


def _matches_checksum(path: Path) -> bool:
    with path.open("rb") as file:
        if (tail_start := file.seek(0, os.SEEK_END) - _TAIL.size) < 0:
            return False
        file.seek(tail_start)
        footer_bytes, magic = _TAIL.unpack(file.read(_TAIL.size))
        if magic != _MAGIC or footer_bytes > min(tail_start, _MAX_FOOTER_BYTES):
            return False
        body_bytes, checksum = tail_start - footer_bytes, 0
        file.seek(0)
        for start in range(0, body_bytes, _BLOCK_BYTES):
            checksum = zlib.crc32(file.read(min(_BLOCK_BYTES, body_bytes - start)), checksum)
        try:
            return bool(json.loads(file.read(footer_bytes))["crc"] == checksum)
        except (ValueError, KeyError, TypeError):
            return False
