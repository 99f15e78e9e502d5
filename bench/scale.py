"""Thousands of repositories: the cost of indexing them, of a push and of a restart, and search beside the usual."""

import json
import secrets
import shutil
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import cycle, islice
from pathlib import Path

import psutil

from bench.corpora import commit_changes
from bench.exact import against_ripgrep
from bench.latency import time_queries, wait_until_undegraded, warm_up
from bench.product import Client, Json, Product, repositories_in, seconds_of

# For each caller, every n-th repository.
STRIDES = {"all": 1, "5%": 20, "one": 10**6}
# A question's filter is taken from these in turn.
FILTERS = {
    "none": [""],
    "lang": [f" lang:{name}" for name in ("java", "python", "go", "c", "javascript")],
    "path": [f" path:{part}" for part in ("src/", "net", "util", "*.py", "core", "http", "test", "io/")],
}
_PUSHES = 30
_FEW_REPOSITORIES = 10
_MAX_AGENT_NICENESS = 5
# Each repository is a single commit of all its code. Those that get pushes ask for their history.
NO_HISTORY = {"history_commits": 0}


def index_keywords(data: Path, repositories: Sequence[Path]) -> Json:
    """With no model, so only as far as `searchable`."""
    shutil.rmtree(data, ignore_errors=True)
    no_model = data / "no-model"
    no_model.mkdir(parents=True)
    started = time.perf_counter()
    with Product(data, repositories, model=no_model, retry_seconds=3600, log_level="error", **NO_HISTORY) as product:
        indexed = product.wait_until("searchable", "ready")
        return {
            "repositories": len(indexed),
            "chunks": sum(repository["chunkCount"] for repository in indexed),
            "vectors": sum(repository["vectorsTotal"] for repository in indexed),
            "seconds": time.perf_counter() - started,
            "cpuSeconds": product.cpu_seconds(),
            "peakBytes": product.peak_bytes,
        }


def search_at_scale(large: Path, usual: Path, corpus: Path, queries: Sequence[str]) -> Json:
    """`large` and `usual` are data folders. Both run with sign-in, and take turns query by query."""
    folders = repositories_in(corpus)
    users = dict(zip(STRIDES, ("all", "some", "one"), strict=True))
    rules = [
        {"repositories": [f"*/{one.name}" for one in folders[::stride]] if stride > 1 else ["*"], "users": [users[key]]}
        for key, stride in STRIDES.items()
    ]
    (config := large / "access.yaml").write_text(json.dumps({"access": {"rules": rules}}))
    token = secrets.token_hex(16)
    settings = {"admin_token": token, "rate_limit": 0, "config": config}
    held = _vector_files(large)
    with Product(usual, **settings) as small:
        small.wait_until_idle()
        with Product(large, **settings, **NO_HISTORY) as product:
            results = {"start": {"seconds": product.start_seconds, "usualSeconds": small.start_seconds}}
            degraded_seconds = seconds_of(lambda: wait_until_undegraded(product))
            results["start"]["undegradedSeconds"] = product.start_seconds + degraded_seconds
            product.wait_until("ready")
            product.wait_until_idle()
            results["start"]["downloaded"] = _vector_files(large) != held
            clients: dict[str, Client] = {"usual": small}
            for label, user in users.items():
                clients[label] = Client(
                    product.port, product.post("/api/v1/tokens", {"name": "x", "user": user})["token"]
                )
                assert len(clients[label].repositories()) == len(folders[:: STRIDES[label]])
            for client in clients.values():
                warm_up(client)
            latency = {name: time_queries(clients, queries, filters, name) for name, filters in FILTERS.items()}
            with _pushing(Client(product.port, token), folders[::7]):
                latency["pushes"] = time_queries(
                    clients, queries, [one for each in FILTERS.values() for one in each], "x"
                )
            product.wait_until_idle()
            results |= {"latency": latency, "exact": against_ripgrep(product, corpus), "memory": _memory(product)}
    sizes = {name: _disk_bytes(large / name) for name in ("agent", "blobs", "chroma", "mirrors")}
    return results | {"disk": sizes}


def push_cost(large: Path, corpus: Path) -> Json:
    """The same pushes, among all repositories and among a few. What the agent spends without them is taken off."""
    folders = repositories_in(corpus)
    chosen = folders[:: len(folders) // _FEW_REPOSITORIES][:_FEW_REPOSITORIES]
    costs = {}
    for label, data, added in (("few", large.with_name("data-few"), chosen), ("all", large, [])):
        with Product(data, added, **NO_HISTORY) as product:
            product.wait_until("ready")
            warm_up(product)
            # The first round starts the workers.
            rounds = (chosen, [None] * _PUSHES, list(islice(cycle(chosen), _PUSHES)))
            _, quiet, pushing = (_round_cpu_seconds(product, one) for one in rounds)
            costs[label] = 1000 * (pushing - quiet) / _PUSHES
    return costs


def _round_cpu_seconds(product: Product, pushed: Sequence[Path | None]) -> float:
    """A question follows each push, since some of a push's cost falls on the next one."""
    product.wait_until_idle()
    before = _agent_cpu_seconds(product)
    for folder in pushed:
        if folder:
            _push(product, folder)
        time.sleep(1)
        product.search(f"open the file {secrets.randbelow(10**6)}")
    return _agent_cpu_seconds(product) - before


def _push(client: Client, folder: Path) -> None:
    (folder / "pushed.py").write_text(f"def retry_upload(job):\n    return job.retry({time.time_ns()})\n")
    commit_changes(folder)
    client.add(folder, historyCommits=1000)


@contextmanager
def _pushing(client: Client, folders: Sequence[Path]) -> Iterator[None]:
    stop = threading.Event()

    def run() -> None:
        for number, due in enumerate(range(int(time.monotonic()), 2**40)):
            if stop.wait(due - time.monotonic()):
                return
            _push(client, folders[number % len(folders)])

    (thread := threading.Thread(target=run)).start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _agent_processes(product: Product) -> list[psutil.Process]:
    """The process that the three services share, and the workers that have the agent's priority or its files."""

    def is_agents(one: psutil.Process) -> bool:
        with suppress(psutil.Error):
            if "spawn_main" in " ".join(one.cmdline()):
                files = (file.path for file in one.open_files())
                return one.nice() <= _MAX_AGENT_NICENESS or any(f"{product.data}/agent/" in file for file in files)
        return False

    main, *children = product.processes
    return [main, *filter(is_agents, children)]


def _agent_cpu_seconds(product: Product) -> float:
    return sum(sum(one.cpu_times()[:2]) for one in _agent_processes(product))


def _memory(product: Product) -> Json:
    each = [one.memory_info() for one in _agent_processes(product)]
    return {"agent": sum(one.rss - one.shared for one in each), "all": product.memory_bytes()}


def _vector_files(data: Path) -> dict[Path, int]:
    return {file: file.stat().st_mtime_ns for file in (data / "agent" / "vectors").rglob("*.*")}


def _disk_bytes(folder: Path) -> int:
    return 1024 * int(subprocess.check_output(["du", "-sk", folder]).split()[0]) if folder.exists() else 0
