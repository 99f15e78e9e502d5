"""The candidates of one ranked search, by keyword and by vector."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from codesearch.blob_format import Ids, Vectors
from codesearch.errors import UnavailableError
from codesearch_agent.index import schema
from codesearch_agent.index.records import Records
from codesearch_agent.query.company_terms import CompanyTerms
from codesearch_agent.query.reading import Reading
from codesearch_agent.query.syntax import Filter
from codesearch_agent.query.terms import term_hash
from codesearch_agent.search.ranking.keywords import keyword_records
from codesearch_agent.search.ranking.neighbours import Neighbours, nearest_records
from codesearch_agent.search.ranking.plan import Plan
from codesearch_agent.search.ranking.signals import describe
from codesearch_agent.search.ranking.signals.columns import Features
from codesearch_agent.search.ranking.signals.vectors import Similarity
from codesearch_agent.serving.filters import symbol_terms
from codesearch_agent.serving.scope import Scope

log = logging.getLogger(__name__)


class Meaning(NamedTuple):
    """The query's vector, and its neighbours if Chroma was asked."""

    vector: Vectors | None = None
    is_adapted: bool = False
    from_chroma: Ids | None = None
    is_degraded: bool = False


@dataclass(frozen=True, slots=True)
class Retrieved:
    plan: Plan
    by_keyword: list[bytes]
    meaning: Meaning
    required: list[str]  # a hit defines one of these terms, if there are any
    excluded: list[str]
    near: Scope | None  # the part of the scope that the user is working in
    by_vector: list[bytes] | None = None  # if they have been read yet


class Candidates(NamedTuple):
    records: Records
    similarity: Similarity
    features: Features


class Retriever:
    def __init__(self, neighbours: Neighbours, company_terms: CompanyTerms) -> None:
        self._neighbours = neighbours
        self._company_terms = company_terms

    def read(self, text: str, symbols: Sequence[Filter], scope: Scope) -> Reading:
        return read(text, symbols, scope, self._company_terms)

    async def meaning_of(self, reading: Reading, scope: Scope) -> Meaning:
        is_stalled = scope.lacks_vectors and bool(scope.vector_error)
        if not (scope.has_vectors and (encoder := scope.state.encoder)):
            return Meaning(is_degraded=is_stalled)
        try:
            vector = await encoder.encode(reading.for_encoder, reading.is_prose)
            from_chroma = await self._neighbours.from_chroma(scope, vector)
        except UnavailableError as error:
            log.debug("Searching by keywords only: %s", error)
            return Meaning(is_degraded=True)
        return Meaning(vector, reading.is_prose and encoder.is_adapted, from_chroma, is_stalled)


def read(text: str, symbols: Sequence[Filter], scope: Scope, company_terms: CompanyTerms) -> Reading:
    names = [one.value for one in symbols if not one.is_negated]
    return Reading(text, company_terms, (scope.main_language, scope.sole_name), names)


def by_keyword(reading: Reading, symbols: Sequence[Filter], scope: Scope, near: Scope | None) -> Retrieved:
    required = [term for one in symbols if not one.is_negated for term in symbol_terms(one.value)]
    excluded = [term for one in symbols if one.is_negated for term in symbol_terms(one.value)]
    conditions = [[schema.any_term("terms", terms)] if terms else [] for terms in (required, excluded)]
    plan = Plan(reading, scope)
    records = [record for place in filter(None, (scope, near)) for record in keyword_records(plan, place, *conditions)]
    return Retrieved(plan, records, Meaning(), required, excluded, near)


def by_vector(meaning: Meaning, scope: Scope, near: Scope | None) -> list[bytes]:
    if (vector := meaning.vector) is None:
        return []
    places = filter(None, (scope, near))
    return [record for place in places for record in nearest_records(place, vector, meaning.from_chroma)]


def describe_candidates(found: Retrieved, scope: Scope) -> Candidates | None:
    nearest = by_vector(found.meaning, scope, found.near) if found.by_vector is None else found.by_vector
    if found.required or found.excluded:
        nearest = [record for record in nearest if _passes_symbol_filters(record, found)]
    records = Records(sorted({*found.by_keyword, *nearest}))
    if not len(records):
        return None
    similarity = Similarity(records, scope.vectors, found.meaning.vector, found.meaning.is_adapted)
    return Candidates(records, similarity, describe(records, similarity, found.plan))


def _passes_symbol_filters(record: bytes, found: Retrieved) -> bool:
    held = set(Records([record]).hashes.tolist())
    is_wanted = not found.required or not held.isdisjoint(map(term_hash, found.required))
    return is_wanted and held.isdisjoint(map(term_hash, found.excluded))
