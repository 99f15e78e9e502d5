"""An index on disk. It is only a cache: once it is found damaged, it is started afresh."""

import asyncio
import logging
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import tantivy
from prometheus_client import Counter

from codesearch.tasks import repeat
from codesearch_agent.index.integrity import IndexChecker, indexes_in, is_panic

log = logging.getLogger(__name__)

View = TypeVar("View")
Read = Callable[[tantivy.Index], View]

_REBUILDS = Counter("codesearch_search_index_rebuilds_total", "Times that an index was found damaged.")
_CHECK_SECONDS = 2
# A disk that decays changes no file's time.
_READ_ALL_SECONDS = 3600
# Seconds of rest for each second of reading everything, however many requests fail.
_REST_AFTER_READING = 20


class IndexFolder:
    def __init__(self, path: Path, title: str, open_index: Callable[[Path], tantivy.Index]) -> None:
        """Its name is `index-` and a version. Those of other versions beside it are deleted."""
        self.path = path
        self._title = title
        self._open_index = open_index
        self.damage = ""  # what is wrong, until `start_afresh`
        self._checker = IndexChecker(self.path)
        self._is_suspected = False
        self._read_all_due = time.monotonic() + _READ_ALL_SECONDS
        self._rested_at = 0.0

    def open(self, read: Read[View]) -> View:
        """Blocks, as do `start_afresh` and `read`."""
        for other_version in set(self.path.parent.glob("index-*")) - {self.path}:
            shutil.rmtree(other_version)
        if self._checker.take_record():
            # What has not changed is read too, but beside the first searches: a large index takes seconds.
            self._read_all_due = 0.0
        if self.path in indexes_in(self.path.parent) and (name := self._checker.find_damage()):
            self.damage = f"{name} is damaged"
        else:
            try:
                self._index = self._open_index(self.path)
                return self.read(read)
            except ValueError as error:
                self.damage = f"it cannot be opened: {error}"
        view = self.start_afresh(read)
        self.damage = ""
        return view

    def start_afresh(self, read: Read[View]) -> View:
        """The caller clears `damage`, once it has this view in place of the old."""
        log.warning("Rebuilding the %s: %s", self._title, self.damage)
        _REBUILDS.inc()
        if self.path.exists():
            shutil.rmtree(self.path)
        self._index = self._open_index(self.path)
        self._checker = IndexChecker(self.path)
        return self.read(read)

    def read(self, read: Read[View]) -> View:
        try:
            return read(self._index)
        except BaseException as error:
            self.suspect()
            if is_panic(error):
                raise ValueError(str(error)) from error
            raise

    def suspect(self) -> None:
        """Something failed that damage could explain."""
        self._is_suspected = True

    async def watch(self, on_damage: Callable[[], None]) -> None:
        async def check() -> None:
            if not self.damage and (name := await self._find_damage()):
                self.damage = f"{name} is damaged"
                on_damage()

        try:
            await repeat(f"Checking the {self._title}", check, _CHECK_SECONDS)
        finally:
            if not (self.damage or self._is_suspected):
                self._checker.leave_record()

    async def _find_damage(self) -> str:
        started = time.monotonic()
        read_all = started > (self._rested_at if self._is_suspected else self._read_all_due)
        was_suspected = self._is_suspected
        self._is_suspected &= not read_all
        try:
            name = await asyncio.to_thread(self._checker.find_damage, read_all=read_all)
        except BaseException:
            # Only a reading that ends clears a suspicion.
            self._is_suspected |= was_suspected
            raise
        if read_all:
            ended = time.monotonic()
            self._read_all_due = ended + _READ_ALL_SECONDS
            self._rested_at = ended + _REST_AFTER_READING * (ended - started)
        return name
