"""Calls to a host's REST API: authentication, redirects, rate limits and paging."""

import asyncio
import ssl
import time
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import httpx

from codesearch.config_file import HostConfig
from codesearch.errors import FailedPreconditionError, UnavailableError

Json = Any
Params = Mapping[str, str | int]

MAX_PAGES = 2000
TIMEOUT_SECONDS = 30
MAX_ATTEMPTS = 5
# A listing runs in the background and can sit out a rate limit. Other calls have a person waiting.
LISTING_PATIENCE_SECONDS = 90
DEFAULT_RATE_LIMIT_SECONDS = 60

_ADVICE = {401: "check the token", 403: "check the token's rights", 404: "check the name and the token's rights"}


class RefusedError(UnavailableError):
    """The host answered, with an error status."""

    def __init__(self, message: str, host_status: int) -> None:
        super().__init__(message)
        self.host_status = host_status


class Api:
    def __init__(self, config: HostConfig, base_url: str, token_scheme: str) -> None:
        self._config = config
        self._base_url = base_url
        self._token_scheme = token_scheme
        self._client: httpx.AsyncClient | None = None
        self._limited_until: dict[bool, float] = {}  # searches have a quota of their own

    async def get(self, path: str, params: Params | None = None, headers: Mapping[str, str] | None = None) -> Json:
        return self._json(await self.request(path, params, headers), path)

    async def find(self, path: str, headers: Mapping[str, str] | None = None) -> Json | None:
        """As get, but None for what does not exist or is hidden."""
        try:
            return await self.get(path, headers=headers)
        except RefusedError as error:
            if error.host_status == httpx.codes.NOT_FOUND:
                return None
            raise

    async def get_all(
        self, path: str, params: Params, has_next: Callable[[httpx.Response, int], bool]
    ) -> list[dict[str, Json]]:
        """Every page of a list. We count the pages ourselves, so no address in a Link header is ever called."""
        items: list[dict[str, Json]] = []
        for page in range(1, MAX_PAGES + 1):
            response = await self.request(path, {**params, "page": page}, patience=LISTING_PATIENCE_SECONDS)
            content = self._json(response, path)
            if not isinstance(content, list):
                raise UnavailableError(self._about(path, "did not answer with a list"))
            items += content
            if not has_next(response, page):
                return items
        raise UnavailableError(self._about(path, f"has more than {MAX_PAGES} pages"))

    async def request(
        self, path: str, params: Params | None = None, headers: Mapping[str, str] | None = None, patience: float = 0
    ) -> httpx.Response:
        url = httpx.URL(self._base_url + path, params=params)
        is_search = path.startswith("/search") or path.endswith("/search")
        for _ in range(MAX_ATTEMPTS):
            wait = self._limited_until.get(is_search, 0) - time.monotonic()
            if wait > patience:
                raise UnavailableError(self._about(path, f"is rate limited for another {wait:.0f} s"))
            await asyncio.sleep(max(wait, 0))
            response = await self._send(url, path, headers or {})
            if response.is_success:
                return response
            if response.next_request:
                if _origin(response.next_request.url) != _origin(url):
                    raise UnavailableError(self._about(path, "redirects to another server: check url and api_url"))
                url = response.next_request.url
            elif (seconds := _rate_limit_seconds(response)) is not None:
                self._limited_until[is_search] = time.monotonic() + seconds
            else:
                status = response.status_code
                advice = f": {_ADVICE[status]}" if status in _ADVICE else ""
                raise RefusedError(self._about(path, f"answered {status}{advice}"), status)
        raise UnavailableError(self._about(path, f"was redirected or rate limited {MAX_ATTEMPTS} times"))

    async def aclose(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.aclose()

    async def _send(self, url: httpx.URL, path: str, headers: Mapping[str, str]) -> httpx.Response:
        sent = {"Accept": "application/json", "User-Agent": "codesearch", **headers}
        try:
            if token := self._config.token():
                sent["Authorization"] = f"{self._token_scheme} {token}"
            encoded = {name.encode(): value.encode() for name, value in sent.items()}
            async with asyncio.timeout(TIMEOUT_SECONDS):
                return await self._connection().get(url, headers=encoded)
        except FailedPreconditionError as error:
            raise UnavailableError(str(error)) from None
        except TimeoutError:
            raise UnavailableError(self._about(path, f"did not answer in {TIMEOUT_SECONDS} s")) from None
        except httpx.HTTPError as error:
            # Other errors can quote a header.
            cause = str(error) if isinstance(error, httpx.ConnectError) else type(error).__name__
            raise UnavailableError(self._about(path, f"failed: {cause}")) from None

    def _connection(self) -> httpx.AsyncClient:
        if self._client is None:
            ca_file = self._config.ca_file
            try:
                trust = ssl.create_default_context(cafile=ca_file) if ca_file else _system_trust()
            except OSError as error:
                raise UnavailableError(f"Host {self._config.name}: ca_file cannot be used: {error.strerror}") from None
            self._client = httpx.AsyncClient(verify=trust, timeout=None)
        return self._client

    def _json(self, response: httpx.Response, path: str) -> Json:
        try:
            return response.json()
        except ValueError:
            raise UnavailableError(self._about(path, "did not answer with JSON: check url and api_url")) from None

    def _about(self, path: str, problem: str) -> str:
        return f"Host {self._config.name}: {path} {problem}"


@cache
def _system_trust() -> ssl.SSLContext:
    return ssl.create_default_context()


def _origin(url: httpx.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


def _rate_limit_seconds(response: httpx.Response) -> float | None:
    """How long the host asks us to wait, or None when this refusal is not about rate."""
    if response.status_code not in (httpx.codes.FORBIDDEN, httpx.codes.TOO_MANY_REQUESTS):
        return None
    headers = response.headers
    if (retry_after := headers.get("retry-after", "")).isdecimal():
        return int(retry_after)
    if response.status_code == httpx.codes.FORBIDDEN and headers.get("x-ratelimit-remaining") != "0":
        return None
    reset = headers.get("x-ratelimit-reset") or headers.get("ratelimit-reset", "")
    return max(int(reset) - time.time(), 1) if reset.isdecimal() else DEFAULT_RATE_LIMIT_SECONDS
