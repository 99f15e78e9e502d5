"""Which of a question's terms bring in candidates, when scoring all their holders would take too long."""

from types import SimpleNamespace

import numpy as np

from codesearch_agent.query.company_terms import CompanyTerms
from codesearch_agent.query.reading import Reading
from codesearch_agent.query.terms import stem, term_hash
from codesearch_agent.search.ranking.plan import Plan

MILLION = 1_000_000


def searched(chunks, **shares):
    """Those of the words that are searched, when each is in that share of the chunks."""
    sampled = 10_000
    counts = {term_hash(stem(word)): share * sampled for word, share in shares.items()}
    scope = SimpleNamespace(
        all_chunks=chunks,
        chunk_count=sampled,
        restrict=lambda query: query,
        term_counts=lambda hashes: np.array([counts.get(one, 0) for one in hashes.tolist()], float),
    )
    terms = Plan(Reading(" ".join(shares), CompanyTerms({})), scope).searched_terms()
    return [word for word in shares if stem(word) in terms]


def test_the_commonest_words_are_left_out_only_in_a_large_scope():
    shares = {"refund": 0.001, "invoice": 0.002, "order": 0.02, "customer": 0.03, "list": 0.06, "value": 0.3}
    assert searched(MILLION // 10, **shares) == list(shares)
    assert searched(2 * MILLION, **shares) == ["refund", "invoice", "order", "customer", "list"]
    assert searched(5 * MILLION, **shares) == ["refund", "invoice", "order", "customer"]


def test_a_short_question_keeps_its_words_however_common():
    assert searched(5 * MILLION, user=0.2, name=0.3, value=0.4) == ["user", "name", "value"]


def test_words_that_the_sample_lacks_are_searched_and_displace_none():
    shares = {"giraffe": 0, "walrus": 0, "otter": 0, "user": 0.2, "name": 0.3}
    assert searched(5 * MILLION, **shares) == list(shares)
