"""The Chroma server, as a nearest-neighbour index over 64-bit ids. Vector packs, not Chroma, are the record."""

from __future__ import annotations

import asyncio
import importlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import numpy as np
from opentelemetry.trace import SpanKind

from codesearch.blob_format import Ids, Vectors
from codesearch.errors import UnavailableError
from codesearch.repo_urls import redact
from codesearch.telemetry import tracer

if TYPE_CHECKING:
    from chromadb.api import AsyncClientAPI
    from chromadb.api.models.AsyncCollection import AsyncCollection

COLLECTION_PREFIX = "codesearch-"
_QUERY_SECONDS = 2
_WRITE_SECONDS = 60
# Chroma answers no query while it adds a batch.
_BATCH = 128


class MissingCollectionError(UnavailableError):
    pass


class ChromaInternalError(UnavailableError):
    """Chroma answered, and could not do it."""


_ERRORS: dict[str, type[UnavailableError]] = {
    "NotFoundError": MissingCollectionError,
    "InternalError": ChromaInternalError,
}


class Chroma:
    def __init__(self, url: str) -> None:
        self._url = url
        self._client: AsyncClientAPI | None = None
        self._collections: dict[str, AsyncCollection] = {}

    async def nearest(self, collection: str, vector: Vectors, count: int) -> Ids:
        async with self._call("query", _QUERY_SECONDS) as client:
            found = await (await self._collection(client, collection)).query(vector, n_results=count, include=[])
        return _from_hex(found["ids"][0])

    async def fetch(self, collection: str, ids: Ids) -> tuple[Ids, Vectors]:
        """Those of the vectors that the collection holds."""
        async with self._call("get", _WRITE_SECONDS) as client:
            found = await (await self._collection(client, collection)).get(_to_hex(ids), include=["embeddings"])
        return _from_hex(found["ids"]), np.asarray(found["embeddings"], np.float32)

    async def add(self, collection: str, ids: Ids, vectors: Vectors) -> None:
        """An id that is already there keeps its vector."""
        for start in range(0, len(ids), _BATCH):
            batch = slice(start, start + _BATCH)
            async with self._call("add", _WRITE_SECONDS) as client:
                await (await self._collection(client, collection)).add(_to_hex(ids[batch]), vectors[batch])

    async def count(self, collection: str) -> int:
        async with self._call("count", _WRITE_SECONDS) as client:
            return await (await self._collection(client, collection)).count()

    async def collections(self) -> list[str]:
        async with self._call("list_collections", _WRITE_SECONDS) as client:
            return [found.name for found in await client.list_collections() if found.name.startswith(COLLECTION_PREFIX)]

    async def create(self, collection: str) -> None:
        async with self._call("create_collection", _WRITE_SECONDS) as client:
            await client.create_collection(collection, configuration={"hnsw": {"space": "ip"}}, embedding_function=None)

    async def delete(self, collection: str) -> None:
        with suppress(MissingCollectionError):
            async with self._call("delete_collection", _WRITE_SECONDS) as client:
                await client.delete_collection(collection)

    async def _collection(self, client: AsyncClientAPI, name: str) -> AsyncCollection:
        if name not in self._collections:
            self._collections[name] = await client.get_collection(name, embedding_function=None)
        return self._collections[name]

    async def _connect(self) -> AsyncClientAPI:
        import chromadb

        address = urlsplit(self._url)
        is_secure = address.scheme == "https"
        return await chromadb.AsyncHttpClient(
            host=address.hostname or "",
            port=address.port or (443 if is_secure else 80),
            ssl=is_secure,
            settings=chromadb.config.Settings(anonymized_telemetry=False, chroma_server_ssl_verify=True),
        )

    @asynccontextmanager
    async def _call(self, operation: str, seconds: float) -> AsyncIterator[AsyncClientAPI]:
        if self._client is None:
            # The import takes over a second, which the event loop cannot spare.
            await asyncio.to_thread(importlib.import_module, "chromadb")
        attributes = {"db.system.name": "chroma", "db.operation.name": operation}
        with tracer.start_as_current_span(f"chroma {operation}", kind=SpanKind.CLIENT, attributes=attributes):
            try:
                async with asyncio.timeout(seconds):
                    self._client = self._client or await self._connect()
                    yield self._client
            # The client raises ValueError and bare Exception for some of the server's answers.
            except Exception as error:
                self._collections.clear()
                kind = _ERRORS.get(type(error).__name__, UnavailableError)
                raise kind(redact(f"Chroma at {self._url} failed: {str(error) or type(error).__name__}")) from None


def _to_hex(ids: Ids) -> list[str]:
    return [f"{number:016x}" for number in ids.tolist()]


def _from_hex(ids: list[str]) -> Ids:
    return np.frombuffer(bytes.fromhex("".join(ids)), ">u8").astype(np.uint64)
