"""The catalogue's records of one type."""

import asyncio
from collections.abc import Callable
from typing import Generic, TypeVar

from google.protobuf.message import Message

from codesearch.stores.interfaces import ConflictError, Entry, KeyValues

Record = TypeVar("Record", bound=Message)


class Table(Generic[Record]):
    """`known` is a local copy, kept fresh by a watch and by our own writes. Its records must not be changed.

    `get` and `update` ask the store itself.
    """

    def __init__(self, name: str, kind: type[Record], store: KeyValues, apply: Callable[[Entry], None]) -> None:
        self.name = name
        self.known: dict[str, Record] = {}
        self.version = 0
        self._kind = kind
        self._store = store
        self._apply = apply
        self._listeners: list[asyncio.Event] = []

    def notify(self, event: asyncio.Event) -> None:
        """Set this event whenever `known` changes."""
        self._listeners.append(event)

    async def get(self, key: str) -> Record | None:
        return self._parse(await self._read(key))

    async def put(self, key: str, record: Record | None) -> None:
        """Write, or delete, whatever is there."""
        await self._write(key, record, None)

    async def update(self, key: str, change: Callable[[Record | None], Record | None]) -> Record | None:
        """Replace a record by what `change` makes of it, atomically. None stands for no record.

        `change` may edit its argument, may be called again, and may raise to leave everything as it was.
        """
        while True:
            entry = await self._read(key)
            record = change(self._parse(entry))
            if record == self._parse(entry):
                return record
            try:
                await self._write(key, record, entry.revision if entry else 0)
            except ConflictError:
                continue
            return record

    def remember(self, key: str, value: bytes | None) -> None:
        record = None if value is None else self._kind.FromString(value)
        if record == self.known.get(key):
            return
        if record is None:
            del self.known[key]
        else:
            self.known[key] = record
        self.version += 1
        for listener in self._listeners:
            listener.set()

    def _parse(self, entry: Entry | None) -> Record | None:
        return None if entry is None or entry.value is None else self._kind.FromString(entry.value)

    async def _read(self, key: str) -> Entry | None:
        entry = await self._store.get(f"{self.name}.{key}")
        if entry:
            self._apply(entry)
        return entry

    async def _write(self, key: str, record: Record | None, revision: int | None) -> None:
        value = None if record is None else record.SerializeToString(deterministic=True)
        self._apply(await self._store.write(f"{self.name}.{key}", value, revision))
