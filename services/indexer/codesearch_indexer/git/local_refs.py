"""A local repository's refs, read from its files. What is not understood here only sends a poll to git."""

# Paths are bytes here: pathlib would double the cost of a poll.
# ruff: noqa: PTH110, PTH112, PTH118, PTH123

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from codesearch_indexer.git.remote import Refs


def read_local_refs(path: Path, prefixes: Sequence[bytes]) -> Refs | None:
    """HEAD, its branch, and the refs under those prefixes that are folders. Blocks."""
    try:
        head, common = _head_and_common_folder(os.fsencode(path))
        refs = Refs(default=head.removeprefix(b"ref: ") if head.startswith(b"ref: ") else b"HEAD")
        folders = tuple(prefix for prefix in prefixes if prefix.endswith(b"/"))
        for ref in {refs.default, *_loose_refs(common, folders)} - {b"HEAD"}:
            with suppress(FileNotFoundError):
                refs.commits[ref] = _read(common + ref).decode()
        # Only now: git packs a ref before it deletes its file.
        if folders or refs.default not in refs.commits:
            packed = _packed_refs(common).items()
            refs.commits = {
                ref: one for ref, one in packed if ref == refs.default or ref.startswith(folders)
            } | refs.commits
        if refs.default == b"HEAD":
            refs.commits[b"HEAD"] = head.decode()
        elif refs.default in refs.commits:
            refs.commits[b"HEAD"] = refs.commits[refs.default]
    except (OSError, ValueError):
        return None
    return refs


def _head_and_common_folder(path: bytes) -> tuple[bytes, bytes]:
    """The folder ends in a slash."""
    folder = path + b"/.git"
    if not os.path.isdir(folder):
        folder = os.path.join(path, _read(folder).removeprefix(b"gitdir: ")) if os.path.exists(folder) else path
    head = _read(folder + b"/HEAD")
    if os.access(folder + b"/commondir", os.F_OK):
        folder = os.path.join(folder, _read(folder + b"/commondir"))
    if os.access(folder + b"/reftable", os.F_OK):
        raise ValueError("its refs are not kept in files")
    return head, folder + b"/"


def _loose_refs(common: bytes, folders: Sequence[bytes]) -> Iterator[bytes]:
    for folder in folders:
        for parent, _, names in os.walk(common + folder, followlinks=True):
            yield from (parent.removeprefix(common).rstrip(b"/") + b"/" + name for name in names)


def _packed_refs(common: bytes) -> dict[bytes, str]:
    commits, ref = {}, b""
    with suppress(FileNotFoundError):
        for line in _read(common + b"packed-refs").splitlines():
            if line.startswith(b"^"):
                commits[ref] = line[1:].decode()
            elif not line.startswith(b"#"):
                commit, ref = line.split(b" ")
                commits[ref] = commit.decode()
    return commits


def _read(file: bytes) -> bytes:
    with open(file, "rb", buffering=0) as opened:
        return opened.read().strip()
