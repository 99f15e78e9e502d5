"""Keeps indexers from doing the same work. Correctness does not rest on it: every commit is compare-and-set."""

import asyncio
import logging
import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from codesearch.errors import UnavailableError
from codesearch.storage.v1.storage_pb2 import Lease
from codesearch.stores.table import Table
from codesearch.tasks import cancel

log = logging.getLogger(__name__)


class Leases:
    def __init__(self, table: Table[Lease], seconds: float) -> None:
        self._table = table
        self._seconds = seconds
        self._holder = secrets.token_hex(8)

    def is_held_elsewhere(self, key: str) -> bool:
        return self._is_foreign(self._table.known.get(key))

    async def run(self, key: str, work: Callable[[], Awaitable[None]]) -> bool:
        """Do the work under a lease. False when another indexer holds it, or takes it over."""
        if not await self._claim(key):
            return False
        task = asyncio.ensure_future(work())
        try:
            while not (await asyncio.wait([task], timeout=self._seconds / 3))[0]:
                with suppress(UnavailableError):
                    if not await self._claim(key):
                        log.warning("Another indexer took over %s", key)
                        return False
            task.result()
            return True
        finally:
            await cancel(task)
            with suppress(UnavailableError):
                await self._table.update(key, lambda lease: lease if self._is_foreign(lease) else None)

    async def _claim(self, key: str) -> bool:
        mine = Lease(holder=self._holder, expiry_time=time.time() + self._seconds)
        return await self._table.update(key, lambda lease: lease if self._is_foreign(lease) else mine) == mine

    def _is_foreign(self, lease: Lease | None) -> bool:
        return lease is not None and lease.holder != self._holder and lease.expiry_time > time.time()
