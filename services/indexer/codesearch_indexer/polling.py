"""Notices pushes that no webhook announced."""

import asyncio
import time
from contextlib import suppress

from codesearch.errors import CodesearchError, NotFoundError
from codesearch.hosts import Hosts
from codesearch.settings import Settings
from codesearch.storage.v1.storage_pb2 import Repository
from codesearch.stores import Stores
from codesearch.sync_requests import is_pending, request_sync
from codesearch.tasks import cancel, repeat
from codesearch_indexer.remote import Remote, is_served
from codesearch_indexer.snapshots import recipe

_LOCAL_POLL_SECONDS = 5
_POLLS_AT_ONCE = 8


class Poller:
    def __init__(self, settings: Settings, stores: Stores, hosts: Hosts) -> None:
        self._settings = settings
        self._stores = stores
        self._hosts = hosts
        self._due: dict[str, float] = {}
        self._polls: dict[str, asyncio.Task[None]] = {}
        self._wake = asyncio.Event()

    async def run(self) -> None:
        try:
            await repeat("Polling", self._start_polls, min(1, self._settings.poll_seconds), self._wake)
        finally:
            await cancel(*self._polls.values())

    async def _start_polls(self) -> None:
        repositories = self._stores.catalogue.repositories.known.values()
        self._polls = {key: task for key, task in self._polls.items() if not task.done()}
        self._due = {one.incarnation: self._due.get(one.incarnation, 0) for one in repositories}
        now = time.monotonic()
        due = [one for one in repositories if self._due[one.incarnation] <= now and one.id not in self._polls]
        due.sort(key=lambda repository: self._due[repository.incarnation])
        for repository in due[: _POLLS_AT_ONCE - len(self._polls)]:
            remote = Remote(self._settings, self._hosts, repository)
            self._due[repository.incarnation] = now + self._interval(remote)
            task = self._polls[repository.id] = asyncio.create_task(self._poll(repository, remote))
            task.add_done_callback(lambda _: self._wake.set())

    def _interval(self, remote: Remote) -> float:
        if remote.location.is_local:
            return min(self._settings.poll_seconds, _LOCAL_POLL_SECONDS)
        return remote.host.config.poll_seconds if remote.host else self._settings.poll_seconds

    async def _poll(self, repository: Repository, remote: Remote) -> None:
        # Whatever fails here is tried again at the next poll.
        with suppress(CodesearchError):
            if not is_pending(repository) and await self._is_behind(repository, remote):
                await request_sync(self._stores, repository.id)
            await self._refresh_visibility(repository, remote)

    async def _is_behind(self, repository: Repository, remote: Remote) -> bool:
        if repository.snapshot.recipe != recipe(self._settings):
            return True
        try:
            return not remote.location.is_upload and not is_served(await remote.heads(), repository.snapshot)
        except CodesearchError:
            # A job will show the error in the repository's status, and back off.
            return True

    async def _refresh_visibility(self, repository: Repository, remote: Remote) -> None:
        """Discovery does this for the repositories it finds."""
        if remote.host is None or repository.discovered_by:
            return
        try:
            visibility = await remote.host.visibility(remote.location)
        except NotFoundError:
            visibility = "private"

        def record(current: Repository | None) -> Repository | None:
            if current:
                current.visibility = visibility
            return current

        await self._stores.catalogue.repositories.update(repository.id, record)
