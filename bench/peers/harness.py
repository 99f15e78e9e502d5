"""What the peers' runners share: the index cache, the clocks and the report."""

import argparse
import json
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from filelock import FileLock

from bench.peers.launch import DATA
from bench.peers.scoring import reciprocal_rank, summarize


class Hit(NamedTuple):
    path: str
    start: int
    end: int


Search = Callable[[str], list[Hit]]


class Peer(Protocol):
    name: str
    version: str
    model: str
    max_tokens: int

    def build(self, repository: Path, index: Path) -> int:
        """Write an index of the repository, and return how many chunks it holds."""

    def open(self, index: Path) -> Search: ...


def main(peer: Peer) -> None:
    parser = argparse.ArgumentParser()
    for name in ("corpora", "needs", "output"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--fresh", action="store_true")
    arguments = parser.parse_args()
    needs = [json.loads(line) for line in arguments.needs.read_bytes().splitlines() if line]
    repositories = {git.parent.name: git.parent for git in sorted(arguments.corpora.glob("*/.git"))}
    if missing := {need["repo"] for need in needs} - repositories.keys():
        raise SystemExit(f"{arguments.corpora} lacks the repositories {', '.join(sorted(missing))}")

    builds = {}
    queries: list[dict[str, Any]] = []
    for name, repository in repositories.items():
        index, builds[name] = _cached_index(peer, repository, arguments.fresh)
        print(peer.name, name, builds[name], flush=True)
        queries += _ask(peer.open(index), [need for need in needs if need["repo"] == name])
    about = {"peer": peer.name, "version": peer.version, "model": peer.model, "maxTokens": peer.max_tokens}
    metrics = summarize(queries)
    print(peer.name, metrics)
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    arguments.output.write_text(json.dumps(about | {"repositories": builds, "metrics": metrics, "queries": queries}))


def _cached_index(peer: Peer, repository: Path, fresh: bool) -> tuple[Path, dict[str, Any]]:
    commit = subprocess.check_output(["git", "-C", repository, "rev-parse", "HEAD"], text=True).strip()
    setup = f"{peer.name}-{peer.version}-{peer.model}-{peer.max_tokens}"
    folder = DATA / "indexes" / setup / f"{repository.name}-{commit[:12]}"
    index, record = folder / "index", folder / "build.json"  # the record comes last, so it marks a whole index
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        cached = record.exists() and not fresh
        if not cached:
            record.unlink(missing_ok=True)
            shutil.rmtree(index, ignore_errors=True)
            began = time.process_time()
            chunks = peer.build(repository, index)
            seconds = round(time.process_time() - began, 2)
            record.write_text(json.dumps({"commit": commit, "indexCpuSeconds": seconds, "chunks": chunks}))
        return index, json.loads(record.read_bytes()) | {"cached": cached}


def _ask(search: Search, needs: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    search("warm the caches")
    for need in needs:
        for tongue in ("en", "zh") if need["kind"] == "concept" else ("en",):
            began, cpu_began = time.perf_counter(), time.process_time()
            found = search(need[tongue])
            seconds, cpu_seconds = time.perf_counter() - began, time.process_time() - cpu_began
            hits = [
                {"repoName": need["repo"], "filePath": hit.path, "startRow": hit.start, "endRow": hit.end}
                for hit in found
            ]
            yield {
                **{field: need[field] for field in ("id", "repo", "kind")},
                "tongue": tongue,
                "seconds": seconds,
                "cpuSeconds": cpu_seconds,
                "reciprocalRank": reciprocal_rank(hits, need),
                "hits": hits,
            }
