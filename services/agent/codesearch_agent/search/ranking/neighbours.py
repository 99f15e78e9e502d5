"""The chunks in scope whose vectors are nearest to the query's."""

import asyncio
import time

from codesearch.blob_format import Ids, Vectors
from codesearch.chroma import Chroma, MissingCollectionError
from codesearch.errors import UnavailableError
from codesearch_agent.index import schema
from codesearch_agent.serving.scope import Scope

DEPTH = 100
# Chroma's own filters cost 100 ms or more, so it is asked unfiltered. That pays only for a scope this large.
_MIN_CHROMA_SHARE = 0.2
# HNSW looks as widely as the number it is asked for, and a large graph needs a wider look for the same recall.
_VECTORS_PER_NEIGHBOUR = 800
_MAX_BREADTH = 600
_MAX_COPIES = 4
_REST_SECONDS = 1


class Neighbours:
    def __init__(self, chroma: Chroma) -> None:
        self._chroma = chroma
        self._resting_until = 0.0

    async def from_chroma(self, scope: Scope, query: Vectors) -> Ids | None:
        """None when scoring the agent's own copy serves this scope better."""
        # Counting those that pass a filter takes a while, the first time.
        count = await asyncio.to_thread(lambda: scope.vector_count) if scope.filters else scope.vector_count
        share = count / max(scope.vectors.size, 1)
        if share < _MIN_CHROMA_SHARE or not scope.collection:
            return None
        if time.monotonic() < self._resting_until:
            raise UnavailableError("Chroma failed a moment ago")
        wanted = round(DEPTH / min(share, 1))
        breadth = max(wanted, min(scope.vectors.size // _VECTORS_PER_NEIGHBOUR, _MAX_BREADTH))
        try:
            return (await self._chroma.nearest(scope.collection, query, breadth))[:wanted]
        except MissingCollectionError:
            return None
        except UnavailableError:
            self._resting_until = time.monotonic() + _REST_SECONDS
            raise


def nearest_records(scope: Scope, query: Vectors, from_chroma: Ids | None) -> list[bytes]:
    """Every hit comes out of the keyword index, so a stale or foreign vector can never surface."""
    if from_chroma is not None:
        records = _records(scope, from_chroma)
        if 2 * len(records) >= min(DEPTH, scope.vector_count):
            return records
    return _records(scope, scope.vectors.nearest(scope.vector_rows, query, DEPTH))


def _records(scope: Scope, ids: Ids) -> list[bytes]:
    searcher = scope.view.searcher
    each = [schema.term("vector", number) for number in ids.tolist()]
    # Ordering by a field turns scoring off, for which each id would be looked up twice.
    query, limit = scope.restrict(schema.any_of(each)), max(_MAX_COPIES * len(ids), 1)
    found = [address for _, address in searcher.search(query, limit, count=False, order_by_field="vector").hits]
    if len(found) == _MAX_COPIES * len(ids) > 0:
        # Boilerplate with very many copies would crowd out the rest.
        found = [address for one in each for address in schema.addresses(searcher, scope.restrict(one), _MAX_COPIES)]
    return [searcher.doc(address)["record"][0] for address in found]
