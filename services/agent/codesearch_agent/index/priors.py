"""How strongly each chunk competes for a place among the keyword candidates. Ranking has weights of its own."""

import math

import numpy as np
from tantivy import DocAddress, Query, Searcher

from codesearch.storage.v1 import storage_pb2 as stored

_WEIGHTS: dict[int, float] = {stored.ROLE_SOURCE: 2.0, stored.ROLE_CONFIG: 1.6, stored.ROLE_EXAMPLE: 1.3}
_TRIVIAL_FACTOR = 0.8
_SHORTLIST_FACTOR = 6


def prior_of(role: int, is_trivial: bool) -> float:
    """As it is indexed: tantivy multiplies a score by log2(2 + prior)."""
    return math.exp2(_WEIGHTS.get(role, 1.0) * (_TRIVIAL_FACTOR if is_trivial else 1)) - 2


def best_by_prior(searcher: Searcher, query: Query, limit: int) -> list[DocAddress]:
    return [address for _, address in searcher.search(query, limit, count=False, weight_by_field="prior").hits]


class Matches:
    """The best matches of one query. One search by score alone often gives those by prior too."""

    def __init__(self, searcher: Searcher, query: Query, tries_shortlist: bool) -> None:
        """A shortlist pays where matches are many, since looking up each one's prior is a third of a search."""
        self._searcher = searcher
        self._query = query
        self._tries_shortlist = tries_shortlist
        self._limit = 0
        self._hits: list[tuple[float, DocAddress]] = []

    def by_score(self, limit: int) -> list[DocAddress]:
        return [address for _, address in self._scored(limit)]

    def by_prior(self, limit: int) -> list[DocAddress]:
        if not self._tries_shortlist:
            return best_by_prior(self._searcher, self._query, limit)
        if not (hits := self._scored(_SHORTLIST_FACTOR * limit)):
            return []
        scores, found = np.array([score for score, _ in hits]), [address for _, address in hits]
        weighted = scores * np.log2(2 + np.array(self._searcher.fast_field_values("prior", found), np.float64))
        best = np.argsort(-weighted, stable=True)[:limit]
        if len(hits) == _SHORTLIST_FACTOR * limit and scores[-1] * max(_WEIGHTS.values()) > weighted[best[-1]]:
            return best_by_prior(self._searcher, self._query, limit)
        return [found[at] for at in best.tolist()]

    def _scored(self, limit: int) -> list[tuple[float, DocAddress]]:
        if limit > self._limit == len(self._hits):
            self._limit, self._hits = limit, self._searcher.search(self._query, limit, count=False).hits
        return self._hits[:limit]
