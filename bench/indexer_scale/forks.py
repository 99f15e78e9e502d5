"""An indexer that starts on a catalogue of forks of one repository, idles, and then finds that all want a sync."""

import asyncio
import json
import time
from copy import deepcopy
from pathlib import Path

from prometheus_client import Counter

from bench.indexer_scale.meters import cpu_seconds, indexed, until, watched_indexer
from bench.product import Json
from codesearch.blob_format import decode_blob, encode_blob, incarnation_of
from codesearch.config_file import load_config
from codesearch.hosts import Hosts
from codesearch.repo_urls import parse_repo_url
from codesearch.settings import Settings
from codesearch.storage.v1.storage_pb2 import Manifest, Repository
from codesearch.stores import Stores, folder_stores
from codesearch.stores.catalogue import vector_set_key
from codesearch.sync_requests import new_repository
from codesearch_indexer import metrics
from codesearch_indexer.git.remote import Remote
from codesearch_indexer.service import running_indexer

REPOSITORIES = 5000
REMOTES = {"host": "on a configured host", "url": "other HTTP remotes", "path": "local paths"}
_GIT_POLLS = 40


def watch_forks(settings: Settings, kind: str, original: Path, server: str) -> Json:
    settings.data.mkdir()
    urls = [f"{server}/team/r{number}.git" for number in range(REPOSITORIES)]
    if kind == "host":
        settings.config = settings.data / "config.yaml"
        settings.config.write_text(json.dumps({"hosts": [{"name": "work", "type": "git", "url": server}]}))
    elif kind == "path":
        # Once it is given, the default applies to paths too.
        settings.poll_seconds = settings.poll_seconds
        urls = [str(settings.data / f"r{number}") for number in range(REPOSITORIES)]
        for url in urls:
            Path(url).symlink_to(original)

    async def run() -> Json:
        async with folder_stores(settings.data) as stores:
            async with running_indexer(settings, stores):
                first = await indexed(stores, urls[0])
            for url in urls[1:]:
                await _fork(stores, first, url)
            return await _watch(settings, stores) | {"gitPollSeconds": await _git_poll_seconds(settings, first)}

    return asyncio.run(run())


async def _fork(stores: Stores, original: Repository, url: str) -> None:
    """Stores what indexing it would."""
    catalogue, blobs, fork = stores.catalogue, stores.blobs, deepcopy(original)
    fork.MergeFrom(new_repository(parse_repo_url(url)))

    def renamed(name: str) -> str:
        return name.replace(incarnation_of(name), fork.incarnation)

    manifest = decode_blob(Manifest, await blobs.get(original.snapshot.manifest))
    vectors = deepcopy(catalogue.known_vectors(catalogue.active_encoder.id, original))
    for pack in (*manifest.packs, *vectors.packs):
        await blobs.put(renamed(pack.name), await blobs.get(pack.name))
        pack.name = renamed(pack.name)
    for entry in manifest.files:
        entry.pack = renamed(entry.pack)
    fork.snapshot.manifest = vectors.ready_for = renamed(original.snapshot.manifest)
    await blobs.put(fork.snapshot.manifest, encode_blob(manifest))
    await catalogue.vector_sets.put(vector_set_key(catalogue.active_encoder.id, fork.incarnation), vectors)
    await catalogue.repositories.put(fork.id, fork)


async def _watch(settings: Settings, stores: Stores) -> Json:
    async with watched_indexer(settings, stores) as idle:
        # Until the blobs have been read back, as they are at each start.
        await until(lambda: _total(metrics.SCRUBBED) >= REPOSITORIES)
        # The longest of its periods, so that every kind of maintenance is counted.
        await asyncio.sleep(period := settings.garbage_seconds / 2)
        # The ticks cost 1% of a core themselves.
        idle.close()
        started, cpu, polls = time.perf_counter(), cpu_seconds(), _total(metrics.POLLS)
        await asyncio.sleep(period)
        seconds, cpu, polls = time.perf_counter() - started, cpu_seconds() - cpu, _total(metrics.POLLS) - polls
    for repository in deepcopy(list(stores.catalogue.repositories.known.values())):
        repository.wanted += 1
        await stores.catalogue.repositories.put(repository.id, repository)
    async with watched_indexer(settings, stores) as busy:
        await asyncio.sleep(2 * settings.sweep_seconds)
    return {
        "coreShare": cpu / seconds,
        "pollsPerSecond": polls / seconds,
        "stallSeconds": max(idle.seconds, busy.seconds),
        "wallStallSeconds": max(idle.wall_seconds, busy.wall_seconds),
    }


def _total(counter: Counter) -> float:
    return sum(one.value for metric in counter.collect() for one in metric.samples if one.name.endswith("_total"))


async def _git_poll_seconds(settings: Settings, repository: Repository) -> float:
    remote, before = Remote(settings, Hosts(load_config(settings.config)), repository), cpu_seconds()
    for _ in range(_GIT_POLLS):
        await remote.offer()
    return (cpu_seconds() - before) / _GIT_POLLS
