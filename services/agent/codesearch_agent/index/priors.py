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


def best_of_many_by_prior(searcher: Searcher, query: Query, limit: int) -> list[DocAddress]:
    """The same, but it first tries the best by score alone. Looking up every match's prior is a third of a search."""
    if not (hits := searcher.search(query, _SHORTLIST_FACTOR * limit, count=False).hits):
        return []
    scores, found = np.array([score for score, _ in hits]), [address for _, address in hits]
    weighted = scores * np.log2(2 + np.array(searcher.fast_field_values("prior", found), np.float64))
    best = np.argsort(-weighted, stable=True)[:limit]
    could_be_beaten = (
        len(hits) == _SHORTLIST_FACTOR * limit and scores[-1] * max(_WEIGHTS.values()) > weighted[best[-1]]
    )
    return best_by_prior(searcher, query, limit) if could_be_beaten else [found[at] for at in best.tolist()]
