"""Refuses here what an agent has just shown that it would refuse, which costs a fraction of asking it."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import asynccontextmanager
from typing import NamedTuple

from cachetools import TTLCache

from codesearch.errors import BusyError

_MEMORY_SECONDS = 3
_MAX_CALLERS = 10_000
# Past this, a caller's burst is let out gradually. Sent whole, it would queue in gRPC before any refusal came back.
_AT_ONCE = 40
_PER_SECOND_IN_BURST = 50
_PER_SECOND_AFTER_REFUSAL = 4
# A flood can keep this process too busy to hear of any refusal, so a wait this long counts as one.
_LONGEST_WAIT_SECONDS = 1


class _Limit(NamedTuple):
    """It rises, since the agents may have more room."""

    calls: int
    since: float
    is_from_refusal: bool

    def at(self, now: float) -> float:
        rate = _PER_SECOND_AFTER_REFUSAL if self.is_from_refusal else _PER_SECOND_IN_BURST
        return self.calls + rate * (now - self.since)


class Shedding:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._under_way: Counter[Hashable] = Counter()
        self._limits: TTLCache[Hashable, _Limit] = TTLCache(_MAX_CALLERS, _MEMORY_SECONDS, clock)

    @property
    def has_limits(self) -> bool:
        return bool(self._limits)

    def would_refuse(self, key: Hashable) -> bool:
        limit = self._limits.get(key)
        return limit is not None and limit.is_from_refusal and self._under_way[key] + 1 > limit.at(self._clock())

    @asynccontextmanager
    async def call(self, key: Hashable, may_give_up: bool = True) -> AsyncIterator[None]:
        """`key` tells one caller's requests of one kind from all others."""
        give_up = self._clock() + _LONGEST_WAIT_SECONDS
        while not self._has_room(key):
            if may_give_up and self._clock() >= give_up:
                self._limits[key] = _Limit(self._under_way[key], self._clock(), is_from_refusal=True)
                raise BusyError
            await asyncio.sleep(1 / _PER_SECOND_IN_BURST)
        ahead = self._under_way[key]
        self._under_way[key] += 1
        try:
            yield
        except BusyError:
            # Those sent after this one have not been judged yet.
            if accepted := min(ahead, self._under_way[key] - 1):
                self._limits[key] = _Limit(accepted, self._clock(), is_from_refusal=True)
            raise
        finally:
            self._under_way[key] -= 1
            if not self._under_way[key]:
                del self._under_way[key]

    def _has_room(self, key: Hashable) -> bool:
        if self.would_refuse(key):
            raise BusyError
        calls, limit = self._under_way[key], self._limits.get(key)
        if limit is None:
            if calls < _AT_ONCE:
                return True
            limit = self._limits[key] = _Limit(calls, self._clock(), is_from_refusal=False)
        return calls + 1 <= limit.at(self._clock())
