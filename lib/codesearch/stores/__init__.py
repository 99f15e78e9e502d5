"""Events, catalogue and blobs: opened in a folder or on NATS."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from pathlib import Path

from codesearch.errors import UnavailableError
from codesearch.settings import Settings
from codesearch.stores.catalogue import Catalogue
from codesearch.stores.embedded import FolderBlobs, QueueEvents, SqliteKeyValues
from codesearch.stores.interfaces import Blobs, Events

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Stores:
    catalogue: Catalogue
    blobs: Blobs
    events: Events


@asynccontextmanager
async def embedded_stores(folder: Path) -> AsyncIterator[Stores]:
    blobs = FolderBlobs(folder / "blobs")
    with closing(SqliteKeyValues(folder / "catalogue.sqlite")) as key_values:
        async with Catalogue(key_values).following() as catalogue:
            yield Stores(catalogue, blobs, QueueEvents())


@asynccontextmanager
async def nats_stores(settings: Settings) -> AsyncIterator[Stores]:
    """Waits until NATS and its JetStream answer."""
    # Slow to import, and of no use to workers or to `codesearch up`.
    from codesearch.stores.jetstream import NatsBlobs, NatsEvents, NatsKeyValues
    from codesearch.stores.nats_connection import Connection

    connection = Connection(settings)
    try:
        await connection.open()
        while True:
            try:
                key_values = await NatsKeyValues.open(connection, settings.nats_replicas)
                blobs = await NatsBlobs.open(connection, settings.nats_replicas)
                events = await NatsEvents.open(connection, settings.nats_replicas)
                break
            except UnavailableError as error:
                log.warning("Waiting for JetStream: %s", error)
                await asyncio.sleep(1)
        async with Catalogue(key_values).following() as catalogue:
            yield Stores(catalogue, blobs, events)
    finally:
        await connection.close()
