"""Everything ranking needs to know about a query, within one scope."""

from dataclasses import dataclass
from difflib import get_close_matches
from heapq import nlargest

import numpy as np
from numpy.typing import NDArray

from codesearch.identifiers import split_identifier
from codesearch_agent.index import schema
from codesearch_agent.query import terms
from codesearch_agent.query.concepts import Concept
from codesearch_agent.query.kinds import NAME, QueryKind, name_in
from codesearch_agent.query.reading import Reading
from codesearch_agent.query.roles import roles_in
from codesearch_agent.serving.scope import Scope

_MAX_CONCEPTS = 48
_MAX_REPAIRS = 3
_MAX_POSTINGS = 300_000
_ALWAYS_SEARCHED = 3
_REPAIR_WEIGHT = 0.8


def _is_spelled_on_purpose(parts: list[str]) -> bool:
    """Unlike a plain word, which may stand for a name in any case, or a qualified name, whose owner says more."""
    return len(parts) == 1 and not (parts[0].isalnum() and parts[0].islower())


@dataclass(frozen=True, slots=True)
class WeighedConcept:
    concept: Concept
    idf: float  # of the concept as a whole, times its importance
    weights: dict[str, float]  # for each term: sureness times its own rarity


class Plan:
    def __init__(self, reading: Reading, scope: Scope) -> None:
        self.kind, self.text, self.report = reading.kind, reading.text, reading.report
        self.is_prose, self._scope = reading.is_prose, scope
        concepts = reading.concepts()
        self.concepts = self._weigh(concepts)
        if self.kind in (QueryKind.TEXT, QueryKind.SYMBOL) and self._repair_unknown_words():
            self.concepts = self._weigh(concepts)
        # The most telling of a long paste, preferring words that occur at all.
        if len(self.concepts) > _MAX_CONCEPTS:
            self.concepts.sort(key=lambda one: (not self._occurs(one.concept), -one.idf))
            del self.concepts[_MAX_CONCEPTS:]
        self.symbols = self._symbols(reading)
        self.quoted_names = self._quoted_names(self.report.names) if self.report else {}
        self.mentioned_roles, self.asked_roles = roles_in(self.text) if self.kind is QueryKind.TEXT else ([], [])
        self.is_chinese = any(terms.is_chinese(concept.word) for concept in concepts)
        self.reads_as_language = 2 * sum(concept.is_real_word for concept in concepts) >= max(len(concepts), 1)

    def searched_terms(self) -> set[str]:
        """In a large scope, the weightiest that are quick to score. Ranking still reads them all in a candidate."""
        weights = {term: weight for one in self.concepts for term, weight in one.weights.items()}
        if (chunks := self._scope.all_chunks) <= _MAX_POSTINGS:
            return set(weights)
        # However common they are, or a short question would be searched by one of its words.
        bests = (max(one.weights, key=lambda term: (self._counts[term] > 0, weights[term])) for one in self.concepts)
        searched = set(nlargest(_ALWAYS_SEARCHED, filter(self._counts.get, bests), weights.__getitem__))
        room = _MAX_POSTINGS * self._scope.chunk_count / chunks - sum(self._counts[term] for term in searched)
        for term in sorted(weights.keys() - searched, key=lambda one: (-weights[one], one)):
            if self._counts[term] <= max(room, 0):
                room -= self._counts[term]
                searched.add(term)
        return searched

    def _weigh(self, concepts: list[Concept]) -> list[WeighedConcept]:
        listed = list({term: None for concept in concepts for term in concept.terms})
        counts = self._scope.term_counts(np.fromiter(map(terms.term_hash, listed), np.uint32))
        self._counts = dict(zip(listed, counts.tolist(), strict=True))
        rarity = dict(zip(listed, self._idf(counts).tolist(), strict=True))
        pooled = [sum(self._counts[term] * sure**2 for term, sure in one.terms.items()) for one in concepts]
        weighed = []
        for concept, idf in zip(concepts, self._idf(np.array(pooled)).tolist(), strict=True):
            # A rare translation of a common word is not a rare find.
            weights = {
                term: concept.importance * sure * min(rarity[term], (rarity[term] + idf) / 2)
                for term, sure in concept.terms.items()
            }
            weighed.append(WeighedConcept(concept, concept.importance * idf, weights))
        return weighed

    def _idf(self, counts: NDArray[np.float64]) -> NDArray[np.float64]:
        total = self._scope.chunk_count
        return np.asarray(np.log1p((np.maximum(total - counts, 0) + 1) / (counts + 1)))

    def _occurs(self, concept: Concept) -> bool:
        return any(self._counts[term] for term in concept.terms)

    def _repair_unknown_words(self) -> bool:
        """Let a mistyped or unfinished word match the nearest ones in the code."""
        unknown = [one.concept for one in self.concepts if not (one.concept.is_real_word or self._occurs(one.concept))]
        chunks = self._scope.restrict(schema.term("kind", "chunk"))
        is_repaired = False
        for concept in [one for one in unknown if len(one.word) > 3 and one.word.isascii()][:_MAX_REPAIRS]:
            typed = concept.key
            found = self._scope.view.searcher.terms_with_prefix("terms", typed[:4], chunks, 200)
            known = [term for term, _ in found]
            if typed not in known:
                longer = [term for term in known if term.startswith(typed)][:3]
                for term in longer or get_close_matches(typed, known, 2, 0.82):
                    concept.also(term, _REPAIR_WEIGHT)
                    is_repaired = True
        return is_repaired

    def _quoted_names(self, names: dict[str, float]) -> dict[str, float]:
        """The terms of a report's names of several words, weighed by rarity and by how much it dwells on each."""
        parts = ((part, weight) for name, weight in reversed(names.items()) for part in terms.symbol_parts(name))
        weights = {found[-1]: weight for part, weight in parts if len(found := terms.token_terms(part)) > 2}
        counts = self._scope.term_counts(np.fromiter(map(terms.term_hash, weights), np.uint32))
        known = zip(weights.items(), counts.tolist(), self._idf(counts).tolist(), strict=True)
        telling = ((weight * idf, term) for (term, weight), count, idf in known if count)
        return {term: weight for weight, term in sorted(telling, reverse=True)[:_MAX_CONCEPTS]}

    def _symbols(self, reading: Reading) -> dict[str, list[str]]:
        """For each way in which a chunk can define a name from the query, the terms that show it."""
        asked_names = reading.asked_names
        if self.report:
            names = [*(frame.function for frame in self.report.frames[: _MAX_CONCEPTS // 3]), *self.report.names]
        elif self.kind is QueryKind.SYMBOL:
            names = list(asked_names) or [name_in(self.text)]
        else:
            names = [name for name in NAME.findall(self.text) if len(split_identifier(name)) > 1 and "-" not in name]
        split = [parts for name in list(dict.fromkeys(names))[:_MAX_CONCEPTS] if (parts := terms.symbol_parts(name))]
        qualified = [parts for parts in split if len(parts) > 1]
        meant = [parts[-1] for parts in split if asked_names or _is_spelled_on_purpose(parts)]
        spellings = (terms.spelling_term, terms.alias_spelling_term) if self.kind is QueryKind.SYMBOL else ()
        return {
            "spelled_as_meant": [term_of(name) for name in meant for term_of in spellings],
            "defines_name": [terms.definition_term(parts[-1]) for parts in split],
            "defines_spelling": [terms.spelling_term(parts[-1]) for parts in split],
            "defines_qualified": [terms.definition_term(*parts[-2:]) for parts in qualified],
            "declares_name": [terms.alias_term(parts[-1]) for parts in split],
            "declares_qualified": [terms.alias_term(*parts) for parts in qualified],
        }
