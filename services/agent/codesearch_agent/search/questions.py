"""A ranked search: its vector, its keywords and what it may be a paste of are looked up side by side."""

import asyncio
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial

from codesearch.tasks import cancel
from codesearch.v1.search_pb2 import GitSearchResponse
from codesearch_agent.access import Access
from codesearch_agent.navigation.resolvers import Resolvers
from codesearch_agent.paging import Page
from codesearch_agent.query.reading import Reading
from codesearch_agent.query.syntax import Filter
from codesearch_agent.search.hits import Hits
from codesearch_agent.search.pastes import find_pasted
from codesearch_agent.search.pastes.routes import Routes
from codesearch_agent.search.ranked_pages import ranked_page
from codesearch_agent.search.ranking.candidates import Meaning, Retrieved, Retriever, by_keyword, by_vector
from codesearch_agent.search.ranking_processes import RankingProcesses
from codesearch_agent.search.ranking_processes.inside import Question
from codesearch_agent.search.turns import Turns
from codesearch_agent.serving.filters import is_simple_path
from codesearch_agent.serving.scope import Scope


class Questions:
    def __init__(
        self,
        retriever: Retriever,
        processes: RankingProcesses,
        hits: Hits,
        access: Access,
        resolvers: Resolvers,
        turns: Turns,
    ) -> None:
        self._retriever = retriever
        self._processes = processes
        self._hits = hits
        self._access = access
        self._resolvers = resolvers
        self._turns = turns
        self._costly_one = asyncio.Lock()
        self._under_way = 0
        self.routes = Routes()

    async def page(
        self, text: str, symbols: list[Filter], scope: Scope, near: Scope | None, page: Page, is_costly: bool
    ) -> GitSearchResponse:
        reading, codebase = self._retriever.read(text, symbols, scope), self._resolvers.codebase(scope)
        steps = find_pasted("" if symbols else text, codebase, near.repositories if near else (), self.routes)
        self._turns.note_question()
        # The encoder takes longest, so it starts first.
        encoding = asyncio.create_task(self._meaning_of(reading, scope, is_costly))
        gathering: asyncio.Task[Retrieved] | None = None
        gather = partial(self._by_keyword, reading, symbols, scope, near, is_costly)
        self._under_way += 1
        try:
            await asyncio.sleep(0)
            is_plain = not is_costly and all(map(is_simple_path, scope.paths))
            if not (self._processes.can_help(scope.state, self._under_way) and is_plain):
                gathering = asyncio.create_task(gather())
            pasted, response = await self._turns.outcome(steps), None
            if not (gathering or pasted.findings):
                with self._turns.going_first():
                    response = await self._ranked_apart(text, symbols, scope, near, page, await encoding)
            if response is None:
                gathering = gathering or asyncio.create_task(gather())
                found = await self._joined(gathering, await encoding, scope, near, is_costly)
                async with self._in_its_place(is_costly):
                    response = await asyncio.to_thread(ranked_page, self._hits, found, scope, page, (pasted, codebase))
        finally:
            self._under_way -= 1
            await cancel(encoding, *filter(None, [gathering]))
        response.notices.extend(pasted.notices)
        response.degraded = encoding.result().is_degraded
        response.indexing = scope.is_indexing or (scope.lacks_vectors and not scope.vector_error)
        return response

    async def _meaning_of(self, reading: Reading, scope: Scope, is_costly: bool) -> Meaning:
        async with self._in_its_place(is_costly):
            return await self._retriever.meaning_of(reading, scope)

    async def _by_keyword(
        self, reading: Reading, symbols: list[Filter], scope: Scope, near: Scope | None, is_costly: bool
    ) -> Retrieved:
        async with self._in_its_place(is_costly):
            return await asyncio.to_thread(by_keyword, reading, symbols, scope, near)

    async def _joined(
        self, gathering: asyncio.Task[Retrieved], meaning: Meaning, scope: Scope, near: Scope | None, is_costly: bool
    ) -> Retrieved:
        """In a large index the keywords outlast the encoder, so the neighbours are read meanwhile."""
        nearest = None
        if not gathering.done():
            async with self._in_its_place(is_costly):
                nearest = await asyncio.to_thread(by_vector, meaning, scope, near)
        return replace(await gathering, meaning=meaning, by_vector=nearest)

    def _in_its_place(self, is_costly: bool) -> asyncio.Lock | AsyncExitStack:
        """Costly ones go one at a time. The others go before all long work."""
        if is_costly:
            return self._costly_one
        place = AsyncExitStack()
        place.enter_context(self._turns.going_first())
        return place

    async def _ranked_apart(
        self, text: str, symbols: list[Filter], scope: Scope, near: Scope | None, page: Page, meaning: Meaning
    ) -> GitSearchResponse | None:
        near_filters = tuple(near.filters) if near else None
        question = Question(text, symbols, scope.readable.allowed, tuple(scope.filters), near_filters, page, meaning)
        if response := await self._processes.rank(scope.state, question):
            for hit in response.content:
                namesakes = (scope.state.repositories[key].record for key in scope.state.directory.named(hit.repo_name))
                hit.is_open = int(any(one.url == hit.repo_url and self._access.is_open(one) for one in namesakes))
        return response
