"""Long work for one request, done a few milliseconds at a time.

A busy Python thread slows every other one, and cannot be stopped from outside. So all such work shares one thread, in
turns: a request that is cancelled gets no further turn, and one that has had several gives way to questions.
"""

import asyncio
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from typing import TypeVar

from codesearch.tasks import wait_for_event

Result = TypeVar("Result")
# Work that yields wherever a turn may end, and returns its outcome.
Steps = Generator[None, None, Result]

_TURN_SECONDS = 0.003
_UNHINDERED_SECONDS = 0.01
# Short, so that long work still ends on a server that always has a question to answer.
_GIVE_WAY_SECONDS = 0.03
_seconds_used = ContextVar("seconds_used", default=0.0)  # by the request of this task
_question = ContextVar[object]("question", default=None)  # tells it from others, also in the tasks that it starts


class Turns:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "turns")
        self._queue = asyncio.Lock()
        self._newcomers = asyncio.Lock()
        self._going_first: list[object] = []
        self._no_questions = asyncio.Event()

    @contextmanager
    def going_first(self) -> Iterator[None]:
        """Around work that is always short."""
        self._going_first.append(question := _question.get() or object())
        self._no_questions.clear()
        try:
            yield
        finally:
            self._going_first.remove(question)
            if not self._going_first:
                self._no_questions.set()

    def note_question(self) -> None:
        """This task's first turns go ahead of a burst of other searches, and none gives way to its own work."""
        _question.set(object())

    async def take(self, step: Callable[[], Result]) -> Result:
        if _seconds_used.get() < _UNHINDERED_SECONDS:
            async with nullcontext() if _question.get() else self._newcomers:
                return await self._run(step)
        async with self._queue:
            if any(one is not _question.get() for one in self._going_first):
                await wait_for_event(self._no_questions, _GIVE_WAY_SECONDS)
            return await self._run(step)

    async def finish(self, steps: Iterable[Result]) -> list[Result]:
        """Runs a lazy iterable to its end, and returns what it gave. A turn can end after each item."""
        remaining, results = iter(steps), []

        def advance() -> bool:
            until = time.monotonic() + _TURN_SECONDS
            for result in remaining:
                results.append(result)
                if time.monotonic() > until:
                    return True
            return False

        while await self.take(advance):
            pass
        return results

    async def outcome(self, steps: Steps[Result]) -> Result:
        outcomes = []

        def keeping_it() -> Iterator[None]:
            outcomes.append((yield from steps))

        await self.finish(keeping_it())
        return outcomes[0]

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def _run(self, step: Callable[[], Result]) -> Result:
        started = time.monotonic()
        result = await asyncio.get_running_loop().run_in_executor(self._thread, copy_context().run, step)
        _seconds_used.set(_seconds_used.get() + time.monotonic() - started)
        return result
