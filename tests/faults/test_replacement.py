"""A Chroma collection, or an encoder's vectors, are replaced without a search noticing."""

import asyncio
import threading

import numpy as np
import pytest

from codesearch.chroma import Chroma
from codesearch.stores.catalogue import is_whole_in
from codesearch_indexer.embedding.refill import Refill
from support.faults import chroma_collections, function, spelled
from support.in_process import Life
from support.processes import wait_until

QUESTIONS = [f"mark the lines of bulk {spelled(number)}" for number in (3, 17, 41)]


@pytest.fixture
def product(in_process, monkeypatch):
    monkeypatch.setattr("codesearch_indexer.embedding.vector_space._MIN_DEAD_COUNT", 50)
    with in_process("up", garbage_seconds=1, history_commits=0) as made:
        yield made


@pytest.fixture
def refill_may_go(monkeypatch):
    may_go, add_slowly = threading.Event(), Refill._add_slowly

    async def held(*arguments):
        while not may_go.is_set():
            await asyncio.sleep(0.02)
        await add_slowly(*arguments)

    monkeypatch.setattr(Refill, "_add_slowly", held)
    yield may_go
    may_go.set()


def functions(numbers):
    return "\n\n".join(function(f"bulk_{spelled(number)}", "bulk") for number in numbers)


def space_of(product):
    catalogue = product.stores.catalogue
    return catalogue.vector_spaces.known[catalogue.active_encoder.id]


def sizes(product):
    return {name: len(vectors) for name, vectors in chroma_collections(product.settings.chroma_url).items()}


def leave_unused_vectors(product, first):
    product.remove(product.upload(f"dropped{first}", {"dropped.py": functions(range(first, first + 150))})["id"])


def test_searches_and_pushes_do_not_notice_a_replacement(product, new_repo, endpoint, refill_may_go):
    repo = new_repo("kept")
    repo.push({"kept.py": functions(range(70))})
    repo_id = product.add(repo.url)["id"]
    old = space_of(product).collection
    leave_unused_vectors(product, 100)
    new = wait_until(lambda: space_of(product).next_collection)

    repo.push()
    total = product.sync(repo_id)["vectorsTotal"]
    assert (space_of(product).collection, sizes(product)[new]) == (old, 3)

    def hits():
        pages = [product.search(question) for question in QUESTIONS]
        assert not any(page["degraded"] or page["indexing"] for page in pages)
        return [[(hit["symbol"], hit["codeVector"]) for hit in page["content"]] for page in pages]

    def has_ended():
        catalogue, repository = product.stores.catalogue, product.record(repo_id)
        vectors = catalogue.known_vectors(catalogue.active_encoder.id, repository)
        assert is_whole_in(space_of(product).collection, vectors, repository)
        assert (product.status(repo_id)["state"], hits()) == ("ready", before)
        return old not in sizes(product)

    before, embedded = hits(), set(endpoint.texts)
    assert all(page[0][1] > 0 for page in before)
    refill_may_go.set()
    wait_until(has_ended)
    assert space_of(product).collection == new
    # The three that the push replaced may have been read before it.
    assert total <= sizes(product)[new] <= total + 3
    assert set(endpoint.texts) == embedded


def test_a_crash_at_each_step_of_a_replacement_leaks_no_collection(product, new_repo, monkeypatch):
    repo = new_repo("crashing")
    repo.push({"kept.py": functions(range(300, 340))})
    total = product.add(repo.url)["vectorsTotal"]
    product.stop("indexer")
    old = space_of(product).collection
    assert sizes(product) == {old: total}
    chroma = Chroma(product.settings.chroma_url)
    product.run(chroma.create(stranger := "codesearch-of-another-installation"))
    product.run(chroma.add(old, np.arange(150, dtype=np.uint64), np.eye(150, 256, dtype=np.float32)))

    for step in ("create", "write space", "add", "write vectors", "write space", "delete codesearch"):
        life = Life()
        life.ends_after = lambda write, step=step: write.startswith(step)
        with monkeypatch.context() as patch:
            patch.setattr("support.in_process.Life", lambda life=life: life)
            product.start("indexer")
        wait_until(lambda: product.life.is_over, step)
    product.start("indexer")
    wait_until(lambda: sizes(product) == {space_of(product).collection: total, stranger: 0}, lambda: sizes(product))
    assert space_of(product).collection != old
    repo.assert_served(product)


def test_a_collection_that_is_lost_while_it_is_filled_is_never_switched_to(product, new_repo, refill_may_go):
    product.add((repo := new_repo("lost")).url)
    leave_unused_vectors(product, 500)
    lost = wait_until(lambda: space_of(product).next_collection)
    old = space_of(product).collection
    product.run(Chroma(product.settings.chroma_url).delete(lost))
    refill_may_go.set()
    wait_until(lambda: space_of(product).collection != old)
    assert (space_of(product).collection != lost, sizes(product)[space_of(product).collection]) == (True, 3)
    repo.assert_served(product)
