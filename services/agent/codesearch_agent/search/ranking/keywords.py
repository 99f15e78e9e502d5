"""Candidates by keyword."""

import math
from collections import Counter
from collections.abc import Callable, Sequence

from tantivy import DocAddress, Query

from codesearch_agent.index import schema
from codesearch_agent.index.priors import Matches
from codesearch_agent.index.records import text_hash_of
from codesearch_agent.search.ranking.plan import Plan
from codesearch_agent.serving.scope import Scope

_DEPTH = 120
_REPORT_DEPTH = 300  # tests and documents are long, and hold most of a report's many words
_SYMBOL_DEPTH = 40
_ANY_ROLE_DEPTH = 60
_DEEPER = 4
_MAX_COPIES = 2
_MANY_CHUNKS = 500_000


def keyword_records(plan: Plan, scope: Scope, required: Sequence[Query], excluded: Sequence[Query]) -> list[bytes]:
    searcher = scope.view.searcher
    total = searcher.num_docs
    # A path often leaves only tests or documents. Their low priors would have the shortlist searched again.
    # A question that names a role is searched by score alone in any case.
    tries_shortlist = scope.all_chunks > _MANY_CHUNKS and (not scope.paths or bool(plan.mentioned_roles))

    def weighted(weights: dict[str, float]) -> list[Query]:
        """Each term at our weight, with tantivy's own idea of its rarity divided out."""
        queries = []
        for term, weight in weights.items():
            if count := searcher.doc_freq("terms", term):
                own_idf = math.log1p((max(total - count, 0) + 0.5) / (count + 0.5))
                query = Query.term_query(schema.SCHEMA, "terms", term, "freq")
                queries.append(Query.boost_query(query, weight / max(own_idf, 0.05)))
        return queries

    def matching(queries: list[Query]) -> Matches:
        query = schema.any_of(queries)
        query = scope.restrict(schema.all_of([query, *required], excluded) if required or excluded else query)
        return Matches(searcher, query, tries_shortlist)

    def best(find: Callable[[int], list[DocAddress]], depth: int) -> list[bytes]:
        records: list[bytes] = []
        # Forks must not fill the list with copies of a few chunks.
        for limit in (depth, depth * _DEEPER, depth * _DEEPER**2):
            hits = find(limit)
            records += (searcher.doc(address)["record"][0] for address in hits[len(records) :])
            copies = Counter(map(text_hash_of, records))
            if len(hits) < limit or 2 * len(copies) >= depth:
                break
        return records if limit == depth else _first_copies(records, depth)

    searched = plan.searched_terms()
    each = (
        weighted({key: one for key, one in concept.weights.items() if key in searched}) for concept in plan.concepts
    )
    concepts = [found[0] if len(found) == 1 else Query.disjunction_max_query(found) for found in each if found]
    symbols = weighted({term: 1 + 2 * ("." in term) for terms in plan.symbols.values() for term in terms})
    # On their own, so that many look-alikes cannot crowd them out.
    spelled = weighted(dict.fromkeys(plan.symbols["spelled_as_meant"], 1))
    records = []
    if concepts:
        matches = matching(concepts)
        records += best(matches.by_prior, _REPORT_DEPTH if plan.report else _DEPTH)
        records += best(matches.by_score, _ANY_ROLE_DEPTH) if plan.mentioned_roles else []
    for names in filter(None, (weighted(plan.quoted_names), symbols, spelled)):
        records += best(matching(names).by_prior, _SYMBOL_DEPTH)
    return records


def _first_copies(records: list[bytes], depth: int) -> list[bytes]:
    copies: dict[bytes, list[bytes]] = {}
    for record in records:
        copies.setdefault(text_hash_of(record), []).append(record)
    return [record for each in list(copies.values())[:depth] for record in sorted(each)[:_MAX_COPIES]]
