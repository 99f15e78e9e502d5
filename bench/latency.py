"""Query latency against its floor."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import cycle
from urllib.parse import urlsplit

import chromadb

from bench.product import Client, Json, Product, percentiles, seconds_of
from codesearch.encoder import EncoderSettings, load_encoder
from codesearch_agent.search.ranking.neighbours import DEPTH

_WARM_UP = 20
_DEGRADED_SECONDS = 180


def time_queries(clients: Mapping[str, Client], queries: Sequence[str], filters: Sequence[str], salt: str) -> Json:
    """The clients take turns. Each gets a query of its own, since the product remembers the vectors of recent ones."""
    seconds: dict[str, list[float]] = {label: [] for label in clients}
    degraded: Counter[str] = Counter()
    for query, narrowed in zip(queries, cycle(filters)):
        for number, (label, client) in enumerate(clients.items()):
            # The usual is a question with no filter.
            typed = f"{query} {salt[0]}{number}{narrowed if label != 'usual' else ''}"
            started = time.perf_counter()
            degraded[label] += client.search(typed)["degraded"]
            seconds[label].append(time.perf_counter() - started)
    return {label: percentiles(taken) | {"degraded": degraded[label]} for label, taken in seconds.items()}


def wait_until_undegraded(client: Client, seconds: float = _DEGRADED_SECONDS) -> None:
    """Chroma loads a collection when it is first asked."""
    give_up = time.monotonic() + seconds
    while client.search("open the file and read it")["degraded"]:
        if time.monotonic() > give_up:
            raise SystemExit(f"Answers are still degraded after {seconds} seconds: the model or Chroma does not work")
        time.sleep(0.2)


def warm_up(client: Client) -> None:
    wait_until_undegraded(client)
    for number in range(_WARM_UP):
        client.search(f"打开第 {number} 个 file and read it")


def against_floor(product: Product, queries: Sequence[str]) -> Json:
    """The floor is encoding the query plus one bare Chroma query. The two take turns, so they share any noise."""
    encoder = load_encoder(EncoderSettings(), threads=1)
    settings = chromadb.Settings(anonymized_telemetry=False)
    chroma = chromadb.HttpClient("127.0.0.1", urlsplit(product.chroma_url).port or 0, settings=settings)
    (collection,) = chroma.list_collections()

    def floor(query: str) -> None:
        collection.query(encoder.encode([query], 96), n_results=DEPTH, include=[])

    warm_up(product)
    floor("warm up")
    pairs = [(seconds_of(partial(product.search, query)), seconds_of(partial(floor, query))) for query in queries]
    return {"ours": percentiles([ours for ours, _ in pairs]), "floor": percentiles([bare for _, bare in pairs])}
