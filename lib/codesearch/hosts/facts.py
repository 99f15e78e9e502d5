"""What hosts said of repositories and accounts, so that many permission checks ask each question once."""

import time
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

Fact = TypeVar("Fact")


class Facts:
    def __init__(self) -> None:
        self.since = time.monotonic()  # nothing here is older
        self._known: dict[object, Any] = {}

    async def of(self, ask: Callable[[str], Awaitable[Fact]], name: str) -> Fact:
        if (ask, name) not in self._known:
            self._known[ask, name] = await ask(name)
        fact: Fact = self._known[ask, name]
        return fact
