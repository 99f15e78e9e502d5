import math
import random
from unittest.mock import Mock

import pytest
from tantivy import Document, Query

from codesearch.storage.v1.storage_pb2 import ROLE_CONFIG, ROLE_SOURCE, ROLE_TEST
from codesearch_agent.index import priors, schema


@pytest.fixture(scope="module")
def searcher(tmp_path_factory):
    """Tests say "mock" much more often than source does."""
    rng, index = random.Random(1), schema.open_index(tmp_path_factory.mktemp("index"))
    writer = index.writer(num_threads=1)
    for number in range(2000):
        role = rng.choice((ROLE_SOURCE, ROLE_CONFIG, ROLE_TEST))
        words = ["order"] * rng.randint(1, 9) + ["mock"] * (9 if role == ROLE_TEST else 1) + ["rare"] * (number < 7)
        document = Document(terms=" ".join(words + ["other"] * rng.randint(0, 30)))
        document.add_float("prior", priors.prior_of(role, rng.random() < 0.2))
        writer.add_document(document)
    writer.commit()
    index.reload()
    return index.searcher()


@pytest.mark.parametrize(("word", "is_enough"), [("order", True), ("rare", True), ("none", True), ("mock", False)])
def test_a_shortlist_gives_what_weighing_every_match_does(searcher, monkeypatch, word, is_enough):
    query, whole, fallbacks = Query.term_query(schema.SCHEMA, "terms", word, "freq"), priors.best_by_prior, []
    monkeypatch.setattr(priors, "best_by_prior", lambda *given: fallbacks.append(given) or whole(*given))
    scores = {address.doc: score for score, address in searcher.search(query, 2000).hits}

    def weighted(found):
        each = (searcher.fast_field_values("prior", [one])[0] for one in found)
        return [scores[one.doc] * math.log2(2 + prior) for one, prior in zip(found, each, strict=True)]

    found = priors.Matches(searcher, query, tries_shortlist=True).by_prior(20)
    assert weighted(found) == pytest.approx(weighted(whole(searcher, query, 20)))
    assert bool(fallbacks) != is_enough


@pytest.mark.parametrize(("word", "searches"), [("order", 2), ("rare", 1)])
def test_the_best_by_score_come_from_the_shortlist_until_it_is_too_short(searcher, word, searches):
    query, watched = Query.term_query(schema.SCHEMA, "terms", word, "freq"), Mock(wraps=searcher)
    matches = priors.Matches(watched, query, tries_shortlist=True)
    matches.by_prior(20)
    for limit in (10, 120, 500):
        assert matches.by_score(limit) == schema.addresses(searcher, query, limit)
    assert watched.search.call_count == searches
