"""Low-priority processes for CPU work, which would otherwise hold the GIL against searches."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import ParamSpec, TypeVar

from codesearch.errors import UnavailableError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class WorkerDiedError(UnavailableError):
    pass


class Workers:
    """Started when needed, replaced when one dies, and ended after a quiet spell to give the memory back."""

    def __init__(self, count: int, niceness: int, idle_seconds: float = 600) -> None:
        self.count = count
        self._niceness = niceness
        self._idle_seconds = idle_seconds
        self._pool: ProcessPoolExecutor | None = None
        self._calls = 0
        self._idle_timer: asyncio.TimerHandle | None = None

    async def run(
        self, function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        if self._idle_timer:
            self._idle_timer.cancel()
        # Never fork: gRPC's threads do not survive it.
        pool = self._pool = self._pool or ProcessPoolExecutor(
            self.count, multiprocessing.get_context("spawn"), _become_worker, (self._niceness,)
        )
        self._calls += 1
        try:
            return await asyncio.wrap_future(pool.submit(function, *args, **kwargs))
        except BrokenProcessPool:
            if pool is self._pool:
                self.close()
            raise WorkerDiedError("A worker process died, perhaps for lack of memory") from None
        finally:
            self._calls -= 1
            if not self._calls:
                self._idle_timer = asyncio.get_running_loop().call_later(self._idle_seconds, self.close)

    def close(self) -> None:
        """End the workers now. Whatever they were doing is safe to lose."""
        if pool := self._pool:
            self._pool = None
            processes = list((pool._processes or {}).values())
            pool.shutdown(wait=False, cancel_futures=True)
            for process in processes:
                process.kill()


def _become_worker(niceness: int) -> None:
    # Ctrl-C reaches the whole process group; the parent decides when workers end.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(niceness)
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
