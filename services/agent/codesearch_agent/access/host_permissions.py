"""What the git hosts let each user read. Nothing is granted that a host has not confirmed lately."""

import asyncio
import logging
import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from prometheus_client import Counter

from codesearch.errors import CodesearchError
from codesearch.hosts import Host
from codesearch.hosts.facts import Facts
from codesearch.repo_urls import RepoLocation
from codesearch.tasks import cancel

log = logging.getLogger(__name__)

Synced = Mapping[str, tuple[Host, RepoLocation]]  # by repository id

_CHECKS = Counter("codesearch_permission_checks", "Permissions asked of git hosts.", ["host", "outcome"])
_CHECKS_AT_ONCE = 8
_PATIENCE_SECONDS = 3
_RETRY_SECONDS = 10
# A host that fails this many checks in a row is left alone for the rest of the round.
_FAILURES_IN_A_ROW = 16


@dataclass(frozen=True, slots=True)
class _Answer:
    is_granted: bool
    renew_at: float
    expires_at: float


_UNASKED = _Answer(False, 0, 0)
# There is one answer for each user and repository, and nearly all are equal.
_shared_answer = lru_cache(maxsize=8)(_Answer)


@dataclass(slots=True)
class _User:
    answers: dict[str, _Answer] = field(default_factory=dict)
    granted: frozenset[str] = frozenset()
    is_complete: bool = False
    # `granted` holds for these repositories until this time.
    synced: Synced | None = None
    good_until: float = 0
    round: asyncio.Task[None] | None = None
    patient_until: float = 0


class HostPermissions:
    """Asks only about users who are searching: in the background once an answer is half as old as it may get."""

    def __init__(self, max_age: float) -> None:
        self._max_age = max_age
        self._users: dict[str, _User] = {}
        self._facts = Facts()
        self._slots: dict[str, asyncio.Semaphore] = {}

    async def granted(self, name: str, synced: Synced) -> tuple[frozenset[str], bool]:
        """The repositories that the user may read, and whether every one has been asked about."""
        user = self._users.get(name) or self._users.setdefault(name, _User())
        if user.synced is not synced or time.monotonic() >= user.good_until:
            self._review(name, user, synced)
        if not user.is_complete and user.round and (patience := user.patient_until - time.monotonic()) > 0:
            await asyncio.wait([user.round], timeout=patience)
            self._review(name, user, synced, may_ask=False)
        return user.granted, user.is_complete

    async def aclose(self) -> None:
        await cancel(*(user.round for user in self._users.values() if user.round))

    def _review(self, name: str, user: _User, synced: Synced, may_ask: bool = True) -> None:
        now = time.monotonic()
        answers = user.answers = {key: user.answers.get(key, _UNASKED) for key in synced}
        granted = frozenset(key for key, answer in answers.items() if answer.is_granted and now < answer.expires_at)
        user.granted = user.granted if granted == user.granted else granted
        user.is_complete = all(now < answer.expires_at for answer in answers.values())
        user.synced = synced
        due = [key for key, answer in answers.items() if answer.renew_at <= now]
        if due and may_ask and not user.round:
            # What the user could read before is what they are likely to be looking for.
            due.sort(key=lambda key: not answers[key].is_granted)
            user.round = asyncio.create_task(self._ask_all(name, user, {key: synced[key] for key in due}))
            user.patient_until = now + _PATIENCE_SECONDS
        deadlines = (answer.expires_at if user.round else answer.renew_at for answer in answers.values())
        user.good_until = min(deadlines, default=math.inf)

    async def _ask_all(self, name: str, user: _User, due: Synced) -> None:
        by_host: dict[Host, dict[str, RepoLocation]] = {}
        for key, (host, location) in due.items():
            by_host.setdefault(host, {})[key] = location
        try:
            await asyncio.gather(*(self._ask_host(name, user, host, places) for host, places in by_host.items()))
        finally:
            user.round, user.good_until = None, 0

    async def _ask_host(self, name: str, user: _User, host: Host, places: Mapping[str, RepoLocation]) -> None:
        waiting = iter(places.items())
        slots = self._slots.setdefault(host.name, asyncio.Semaphore(_CHECKS_AT_ONCE))
        failures, cause = 0, ""

        async def work() -> None:
            nonlocal failures, cause
            for key, location in waiting:
                answer = None
                if failures < _FAILURES_IN_A_ROW:
                    try:
                        async with slots:
                            answer, failures = await self._ask(name, host, location), 0
                    except CodesearchError as error:
                        failures, cause = failures + 1, str(error)
                outcome = "failed" if answer is None else "granted" if answer.is_granted else "denied"
                _CHECKS.labels(host.name, outcome).inc()
                # A failure is a refusal with no end, so that no later search waits for a host that is down.
                retry_at = time.monotonic() + min(_RETRY_SECONDS, self._max_age / 2)
                user.answers[key], user.good_until = answer or _Answer(False, retry_at, math.inf), 0

        await asyncio.gather(*(work() for _ in range(_CHECKS_AT_ONCE)))
        if cause:
            log.warning("%s is denied repositories whose permissions could not be checked: %s", name, cause)

    async def _ask(self, name: str, host: Host, location: RepoLocation) -> _Answer:
        if time.monotonic() - self._facts.since > self._max_age / 4:
            self._facts = Facts()
        facts = self._facts
        is_granted = await host.check_read(name, location, facts)
        return _shared_answer(is_granted, facts.since + self._max_age / 2, facts.since + self._max_age)
