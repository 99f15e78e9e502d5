"""The agent's encoder. Search goes on without it."""

import asyncio
import logging
import threading
from concurrent.futures import Future

from cachetools import LRUCache

from codesearch.blob_format import Vectors
from codesearch.encoder import Encoder, load_encoder
from codesearch.errors import UnavailableError
from codesearch.settings import Settings
from codesearch.telemetry import tracer

log = logging.getLogger(__name__)

_MAX_TOKENS = 96
_ENCODE_SECONDS = 5


class QueryEncoder:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._encoder: Encoder | None = None
        # Paging repeats a query, and must get the same vector even from an endpoint that is not deterministic.
        self._recent: LRUCache[str, Vectors] = LRUCache(1024)
        self.error = ""
        self.loaded = asyncio.Event()

    @property
    def id(self) -> str:
        """Empty until the encoder is loaded."""
        return self._encoder.id if self._encoder else ""

    async def load(self) -> None:
        while self._encoder is None:
            try:
                self._encoder = await self._load_once()
            except UnavailableError as error:
                if str(error) != self.error:
                    log.warning("Searching by keywords only: %s", error)
                self.error = str(error)
                await asyncio.sleep(self._settings.retry_seconds)
        self.error = ""
        self.loaded.set()

    async def encode(self, text: str) -> Vectors:
        if self._encoder is None:
            raise UnavailableError(self.error or "The encoder is still loading")
        if (vector := self._recent.get(text)) is None:
            with tracer.start_as_current_span("encode query"):
                try:
                    async with asyncio.timeout(_ENCODE_SECONDS):
                        vectors = await asyncio.to_thread(self._encoder.encode, [text], _MAX_TOKENS)
                except TimeoutError:
                    raise UnavailableError("The encoder did not answer in time") from None
            vector = self._recent[text] = vectors[0]
        return vector

    async def _load_once(self) -> Encoder:
        """In a daemon thread: a download cannot be cancelled, and must not hold up Ctrl-C."""
        result: Future[Encoder] = Future()
        result.set_running_or_notify_cancel()

        def load() -> None:
            try:
                result.set_result(load_encoder(self._settings, threads=1))
            except Exception as error:
                result.set_exception(error if isinstance(error, UnavailableError) else UnavailableError(repr(error)))

        threading.Thread(target=load, daemon=True).start()
        return await asyncio.wrap_future(result)
