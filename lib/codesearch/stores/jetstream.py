"""The stores of a cluster: a NATS key-value bucket, object store and work queue."""

import base64
import io
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, Self

from nats.errors import TimeoutError as NatsTimeoutError
from nats.js import api
from nats.js.client import JetStreamContext
from nats.js.errors import APIError, DigestMismatchError, KeyNotFoundError, KeyWrongLastSequenceError, NotFoundError
from nats.js.kv import KeyValue
from nats.js.object_store import ObjectStore

from codesearch.errors import UnavailableError
from codesearch.stores.interfaces import ConflictError, Entry, Event, MissingBlobError
from codesearch.stores.nats_connection import Connection
from codesearch.v1.events_pb2 import RepositoryEvent

_CATALOGUE = "codesearch-catalogue"
_BLOBS = "codesearch-blobs"
_EVENTS = "codesearch-events"
_EVENT_SUBJECT = "codesearch.repository"
_WRONG_REVISION_CODES = (10071, 10164)
_BLOB_STREAM = f"OBJ_{_BLOBS}"
_CHUNKS = f"$O.{_BLOBS}.C."
_PARTIAL = "partial-"
_BLOB_SECONDS = 60
_WATCH_CHECK_SECONDS = 2
_WATCH_RENEWAL_SECONDS = 300


class NatsKeyValues:
    def __init__(self, connection: Connection, bucket: KeyValue) -> None:
        self._connection = connection
        self._bucket = bucket

    @classmethod
    async def open(cls, connection: Connection, replicas: int) -> Self:
        async with connection.request():
            try:
                bucket = await connection.jetstream.key_value(_CATALOGUE)
            except NotFoundError:
                bucket = await connection.jetstream.create_key_value(bucket=_CATALOGUE, replicas=replicas)
        return cls(connection, bucket)

    async def get(self, key: str) -> Entry | None:
        async with self._connection.request():
            try:
                return _entry(await self._bucket.get(key))
            except KeyNotFoundError:
                return None

    async def write(self, key: str, value: bytes | None, revision: int | None = None) -> Entry:
        async with self._connection.request():
            try:
                if value is None:
                    return Entry(key, None, await self._publish(key, b"", revision, {"KV-Operation": "DEL"}))
                if revision == 0:
                    return Entry(key, value, await self._bucket.create(key, value))
                return Entry(key, value, await self._publish(key, value, revision, {}))
            except APIError as error:
                if isinstance(error, KeyWrongLastSequenceError) or error.err_code in _WRONG_REVISION_CODES:
                    raise ConflictError(key) from None
                raise

    async def scan(self) -> list[Entry]:
        async with self._watching() as (_, entries):
            return _live(entries)

    async def watch(self) -> AsyncIterator[list[Entry]]:
        reconnections = self._connection.reconnections
        renewal = time.monotonic() + _WATCH_RENEWAL_SECONDS
        async with self._watching() as (watcher, entries):
            yield _live(entries)
            seen, written = max((entry.revision for entry in entries), default=0), 0
            while reconnections == self._connection.reconnections and time.monotonic() < renewal:
                try:
                    change = await watcher.updates(_WATCH_CHECK_SECONDS)
                except NatsTimeoutError:
                    # The watch lives on one server, and goes silent when that one is lost or falls behind.
                    if written > seen:
                        return
                    async with self._connection.request(_WATCH_CHECK_SECONDS):
                        await watcher._sub.consumer_info()
                        written = (await self._bucket.status()).stream_info.state.last_seq
                    continue
                if change:
                    seen = change.revision
                    yield [_entry(change)]

    async def _publish(self, key: str, value: bytes, revision: int | None, headers: dict[str, str]) -> int:
        """The bucket's own delete does not return its revision."""
        if revision is not None:
            headers[api.Header.EXPECTED_LAST_SUBJECT_SEQUENCE] = str(revision)
        return (await self._connection.jetstream.publish(f"$KV.{_CATALOGUE}.{key}", value, headers=headers)).seq

    @asynccontextmanager
    async def _watching(self) -> AsyncIterator[tuple[Any, list[Entry]]]:
        async with self._connection.request():
            watcher: Any = await self._bucket.watchall(inactive_threshold=30)
        try:
            entries = {}
            async with self._connection.request(_BLOB_SECONDS):
                # The client's end marker can overtake entries still on their way, which would read as an empty store.
                info = await watcher._sub.consumer_info()
                has_more = bool(info.num_pending or info.delivered.consumer_seq)
                while has_more:
                    if change := await watcher.updates(10):
                        entries[change.key] = _entry(change)
                        has_more = bool(change.delta)
            yield watcher, list(entries.values())
        finally:
            with suppress(UnavailableError):
                async with self._connection.request():
                    await watcher.stop()


def _live(entries: list[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.value is not None]


def _entry(found: KeyValue.Entry) -> Entry:
    is_deleted = found.operation in ("DEL", "PURGE")
    return Entry(found.key, None if is_deleted else found.value or b"", found.revision or 0)


class NatsBlobs:
    def __init__(self, connection: Connection, store: ObjectStore) -> None:
        self._connection = connection
        self._store = store

    @classmethod
    async def open(cls, connection: Connection, replicas: int) -> Self:
        async with connection.request():
            try:
                store = await connection.jetstream.object_store(_BLOBS)
            except NotFoundError:
                store = await connection.jetstream.create_object_store(_BLOBS, replicas=replicas)
        return cls(connection, store)

    async def put(self, name: str, data: bytes) -> None:
        async with self._connection.request(_BLOB_SECONDS):
            await self._store.put(name, data)

    async def get(self, name: str) -> bytes:
        data = io.BytesIO()
        async with self._connection.request():
            try:
                info = await self._store.get_info(name)
            except NotFoundError:
                raise MissingBlobError(name) from None
        try:
            # A download whose server or chunks are lost never ends. Without writeinto it takes quadratic time.
            async with self._connection.request(10 + (info.size or 0) / 2**20):
                try:
                    await self._store.get(name, writeinto=data)
                except (NotFoundError, DigestMismatchError):
                    raise MissingBlobError(name) from None
        except UnavailableError:
            if not await self._chunk_subjects(info.nuid):
                raise MissingBlobError(name) from None
            raise
        return data.getvalue()

    async def delete(self, name: str) -> None:
        async with self._connection.request():
            if name.startswith(_PARTIAL):
                await self._connection.jetstream.purge_stream(_BLOB_STREAM, subject=_CHUNKS + name[len(_PARTIAL) :])
                return
            with suppress(NotFoundError):
                await self._store.delete(name)
            # Names are never reused, so the deletion markers would pile up for ever.
            marker = f"$O.{_BLOBS}.M.{base64.urlsafe_b64encode(name.encode()).decode()}"
            await self._connection.jetstream.purge_stream(_BLOB_STREAM, subject=marker)

    async def names(self) -> list[str]:
        chunks = await self._chunk_subjects("*")
        whole = []
        async with self._connection.request(_BLOB_SECONDS):
            with suppress(NotFoundError):
                whole = await self._store.list(ignore_deletes=True)
        partial = {subject.removeprefix(_CHUNKS) for subject in chunks} - {info.nuid for info in whole}
        return [*(info.name for info in whole), *(_PARTIAL + nuid for nuid in partial)]

    async def _chunk_subjects(self, nuid: str) -> list[str]:
        async with self._connection.request():
            return list(
                (await self._connection.jetstream.stream_info(_BLOB_STREAM, _CHUNKS + nuid)).state.subjects or ()
            )


class NatsEvents:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._subscription: JetStreamContext.PullSubscription | None = None

    @classmethod
    async def open(cls, connection: Connection, replicas: int) -> Self:
        async with connection.request():
            try:
                await connection.jetstream.stream_info(_EVENTS)
            except NotFoundError:
                await connection.jetstream.add_stream(
                    name=_EVENTS,
                    subjects=[_EVENT_SUBJECT],
                    retention=api.RetentionPolicy.WORK_QUEUE,
                    max_age=3600,
                    num_replicas=replicas,
                )
        return cls(connection)

    async def publish(self, event: Event) -> None:
        payload = RepositoryEvent(repo_id=event.repo_id).SerializeToString()
        async with self._connection.request():
            await self._connection.jetstream.publish(_EVENT_SUBJECT, payload, headers=dict(event.trace))

    async def receive(self) -> Event:
        while True:
            async with self._connection.request():
                self._subscription = self._subscription or await self._connection.jetstream.pull_subscribe(
                    _EVENT_SUBJECT, durable="indexers", stream=_EVENTS
                )
                try:
                    (message,) = await self._subscription.fetch(1, timeout=2)
                except TimeoutError:
                    continue
                # At once: the catalogue, not the queue, remembers unfinished work, so no job can outlast ack_wait.
                await message.ack()
            return Event(RepositoryEvent.FromString(message.data).repo_id, message.headers or {})
