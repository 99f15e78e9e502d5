"""The connection to NATS, and what its failures become."""

import asyncio
import logging
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from nats.aio.client import Client
from nats.errors import Error as NatsError

from codesearch.errors import UnavailableError
from codesearch.settings import Settings

log = logging.getLogger(__name__)

REQUEST_SECONDS = 5.0


class Connection:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._last_error = ""
        self.client = Client()
        self.jetstream = self.client.jetstream(timeout=REQUEST_SECONDS)
        self.reconnections = 0

    async def open(self) -> None:
        """Waits for as long as it takes: services start in any order."""
        settings = self._settings
        await self.client.connect(
            [url.strip() for url in settings.nats_url.split(",")],
            user=settings.nats_user,
            password=settings.nats_password.get_secret_value() if settings.nats_password else None,
            tls=ssl.create_default_context(cafile=settings.nats_ca_file) if settings.nats_ca_file else None,
            max_reconnect_attempts=-1,
            reconnect_time_wait=1,
            ping_interval=5,
            max_outstanding_pings=3,
            error_cb=self._on_error,
            reconnected_cb=self._on_reconnected,
        )

    async def close(self) -> None:
        with suppress(NatsError, OSError):
            async with asyncio.timeout(2):
                await self.client.close()

    @asynccontextmanager
    async def request(self, seconds: float = 2 * REQUEST_SECONDS) -> AsyncIterator[None]:
        # While disconnected the client would buffer a write, and send it long after we reported its failure.
        if not self.client.is_connected:
            raise UnavailableError("NATS is out of reach")
        try:
            async with asyncio.timeout(seconds):
                yield
        except (NatsError, OSError) as error:
            raise UnavailableError(f"NATS failed: {str(error) or 'no answer in time'}") from None

    async def _on_error(self, error: Exception) -> None:
        if repr(error) != self._last_error:
            log.warning("NATS: %s", str(error) or type(error).__name__)
        self._last_error = repr(error)

    async def _on_reconnected(self) -> None:
        log.info("Reconnected to NATS")
        self._last_error = ""
        self.reconnections += 1
