"""Many clients: questions a second beside the first release, from one core to two, and past capacity."""

import asyncio
import json
import os
import secrets
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count, cycle
from pathlib import Path
from typing import NamedTuple

from bench.corpora import BENCH, MissingDataError
from bench.latency import warm_up
from bench.product import Json, Product, percentiles

FIRST_RELEASE = "51f3f29"
_CLIENTS = 32
_ROUNDS = 3
_ROUND_SECONDS = 7
_FLOOD_SECONDS = 15
# A gateway remembers a refusal for this long.
_RECOVERY_SECONDS = 3
_OVERLOAD = 4
_PACKAGES = ("lib", "cli", "services/agent", "services/gateway", "services/indexer")


class Reply(NamedTuple):
    status: int
    seconds: float
    has_retry_after: bool
    is_degraded: bool


class Round(NamedTuple):
    replies: list[Reply]
    seconds: float
    cpu_seconds: float


class Connections:
    """A bare HTTP client. It shares the cores with what it measures, so it does as little as it can."""

    def __init__(self, port: int, token: str, queries: Iterator[str]) -> None:
        self._port = port
        self._head = f"POST /api/v1/messages HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nAuthorization: Bearer {token}\r\n"
        self._queries = queries
        self._idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []

    async def ask(self) -> Reply:
        body = json.dumps({"command": "git_search", "data": {"query": next(self._queries)}})
        started = time.perf_counter()
        reader, writer = self._idle.pop() if self._idle else await asyncio.open_connection("127.0.0.1", self._port)
        writer.write(f"{self._head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        answer = await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
        self._idle.append((reader, writer))
        return Reply(
            int(head[9:12]), time.perf_counter() - started, b"retry-after:" in head, b'"degraded":true' in answer
        )

    async def in_turn(self, clients: int, seconds: float) -> list[Reply]:
        """Each client asks again as soon as it has its answer."""
        replies, until = [], time.monotonic() + seconds

        async def client() -> None:
            while time.monotonic() < until:
                replies.append(await self.ask())

        await asyncio.gather(*(client() for _ in range(clients)))
        return replies

    async def at_rate(self, per_second: float, seconds: float) -> list[Reply]:
        """Whatever the answers are."""
        started, asks = time.monotonic(), []
        for number in range(round(per_second * seconds)):
            await asyncio.sleep(started + number / per_second - time.monotonic())
            asks.append(asyncio.create_task(self.ask()))
        return await asyncio.gather(*asks)

    def close(self) -> None:
        for _, writer in self._idle:
            writer.close()


def measure(data: Path, queries: Sequence[str]) -> Json:
    """`data` is the folder of a stopped `codesearch up`. Each query is asked once, so no vector is remembered."""
    asked = (f"{query} {number}" for number, query in zip(count(), cycle(queries)))
    token = secrets.token_hex(16)
    (config := data.with_name("everyone.yaml")).write_text('access: {rules: [{repositories: ["*"], everyone: true}]}')
    settings = {"admin_token": token, "rate_limit": 0, "config": config}
    with _first_release(data) as released:
        earlier = Product(released, **settings)
    with _on_one_core(), Product(data, **settings) as product:
        (one_core,) = asyncio.run(_throughputs([product], token, asked))
    with Product(data, **settings) as product:
        with earlier:
            ours, first = asyncio.run(_throughputs([product, earlier], token, asked))
        overload = asyncio.run(_overload(product, token, asked))
    return {"ours": ours, "firstRelease": first, "oneCore": one_core, "overload": overload}


async def _throughputs(products: Sequence[Product], token: str, queries: Iterator[str]) -> list[Json]:
    """They take turns, since a shared machine's speed drifts."""
    for product in products:
        product.wait_until("ready")
        product.wait_until_idle()
        warm_up(product)
        await _round(product, token, queries)
    rounds = [[await _round(product, token, queries) for product in products] for _ in range(_ROUNDS)]
    return [
        _summed(own) | {"bytes": product.memory_bytes()}
        for product, own in zip(products, zip(*rounds, strict=True), strict=True)
    ]


async def _round(product: Product, token: str, queries: Iterator[str]) -> Round:
    clients = Connections(product.port, token, queries)
    cpu_seconds, started = product.cpu_seconds(), time.monotonic()
    replies = await clients.in_turn(_CLIENTS, _ROUND_SECONDS)
    clients.close()
    return Round(replies, time.monotonic() - started, product.cpu_seconds() - cpu_seconds)


def _summed(rounds: Sequence[Round]) -> Json:
    replies, seconds = [reply for one in rounds for reply in one.replies], sum(one.seconds for one in rounds)
    failures = sum(one.status != 200 or one.is_degraded for one in replies)
    return {
        "clients": _CLIENTS,
        "requests": len(replies),
        "failures": failures,
        "perSecond": (len(replies) - failures) / seconds,
        "cores": sum(one.cpu_seconds for one in rounds) / seconds,
    }


async def _overload(product: Product, token: str, queries: Iterator[str]) -> Json:
    """One caller floods it, while another asks twice a second. Its capacity is measured before and after each flood."""
    other_token = product.post("/api/v1/tokens", {"name": "bench", "user": "other"})["token"]
    flood, other = Connections(product.port, token, queries), Connections(product.port, other_token, queries)
    idle, rounds = await flood.in_turn(1, _ROUND_SECONDS), [await _round(product, token, queries)]
    replies, others, seconds = list[Reply](), list[Reply](), 0.0
    for _ in range(_ROUNDS):
        rate, started = _OVERLOAD * _summed(rounds)["perSecond"], time.monotonic()
        asked = await asyncio.gather(flood.at_rate(rate, _FLOOD_SECONDS), other.at_rate(2, _FLOOD_SECONDS))
        seconds += time.monotonic() - started
        replies += asked[0]
        others += asked[1]
        await asyncio.sleep(_RECOVERY_SECONDS)
        rounds.append(await _round(product, token, queries))
    flood.close()
    other.close()
    accepted = [one.seconds for one in (*replies, *others) if one.status == 200]
    refused = [one for one in replies if one.status != 200]
    return {
        "idle": percentiles([one.seconds for one in idle]),
        "accepted": percentiles(accepted),
        "refused": percentiles([one.seconds for one in refused] or [0]),
        "withRetryAfter": sum(one.has_retry_after for one in refused) / max(len(refused), 1),
        "perSecond": len(accepted) / seconds,
        "capacity": _summed(rounds)["perSecond"],
        "other": percentiles([one.seconds for one in others]) | {"refused": sum(one.status != 200 for one in others)},
    }


@contextmanager
def _on_one_core() -> Iterator[None]:
    """The clients too, as they share the cores otherwise."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


@contextmanager
def _first_release(data: Path) -> Iterator[Path]:
    """A Product that is made inside runs its code. It gets a copy of the data, and so of most vectors."""
    code, copy = data.with_name("first-release"), data.with_name(f"{data.name}-first-release")
    if not code.exists():
        archive = subprocess.run(["git", "-C", BENCH.parent, "archive", FIRST_RELEASE], capture_output=True)
        if archive.returncode:
            raise MissingDataError(f"this clone lacks the commit {FIRST_RELEASE}")
        code.mkdir()
        subprocess.run(["tar", "-x", "-C", code], input=archive.stdout, check=True)
    if not copy.exists():
        shutil.copytree(data, copy, ignore=shutil.ignore_patterns("agent", "histories"))
    before = os.environ.get("PYTHONPATH", "")
    os.environ["PYTHONPATH"] = os.pathsep.join(str(code / package) for package in _PACKAGES)
    try:
        yield copy
    finally:
        os.environ["PYTHONPATH"] = before
