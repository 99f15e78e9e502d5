"""Who waits for whom when repositories fail, and how damaged vectors and indexes heal."""

import os
import shutil
import socket
import time
from itertools import pairwise

import pytest
from prometheus_client import REGISTRY

from codesearch.chroma import Chroma
from codesearch.sync_requests import request_sync
from codesearch_agent.index.integrity import IndexChecker
from codesearch_cli.maintenance.consistency import inspect_repository
from codesearch_indexer.embedding.vector_space import check_collection
from codesearch_indexer.snapshot.manifests import Manifests
from support.faults import FAULT_MODES, ask, chroma_collections, drop_chroma_collections, function, spelled
from support.processes import wait_until


@pytest.fixture(params=FAULT_MODES)
def product(request, in_process, endpoint):
    with in_process(request.param, garbage_seconds=1, git_idle_seconds=3600) as made:
        yield made
    endpoint.fail_with = None


def many_functions(numbers):
    return "\n\n".join(function(f"bulk_{spelled(number)}", "bulk") for number in numbers)


def collection(product):
    (space,) = product.stores.catalogue.vector_spaces.known.values()
    return space.collection


def vectors_in_chroma(product):
    return len(chroma_collections(product.settings.chroma_url).get(collection(product), ()))


def test_a_host_that_hangs_for_many_repositories_blocks_no_other(product, new_repo):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/team"
        hung = [product.add(f"{url}/hung{number}.git", until=None)["id"] for number in range(8)]
        wait_until(lambda: sum(one["state"] == "indexing" for one in product.repositories()) >= 3)
        product.add((repo := new_repo("other")).url)
        product.upload("notes", {"a.txt": "an upload"})
        repo.assert_served(product)
        assert {product.status(repo_id)["state"] for repo_id in hung} == {"indexing", "queued"}


def test_each_failure_doubles_the_wait_and_a_request_ends_it(product, monkeypatch):
    monkeypatch.setattr("codesearch_indexer.scheduling.job.time", clock := Clock())
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        repo_id = product.add(f"http://127.0.0.1:{refusing.getsockname()[1]}/team/gone.git", until="failed")["id"]
        waits = {}
        for _ in range(4):
            record = wait_until(lambda: (one := product.record(repo_id)).retry_time and one)
            waits[record.failures] = record.retry_time - clock.time()
            product.sync(repo_id, until=None)
    assert len(waits) == 4
    assert waits == pytest.approx({n: product.settings.retry_seconds * 2 ** (n - 1) for n in waits}, abs=1e-3)


class Clock:
    """Stands still, so far ahead that no retry falls due by itself."""

    monotonic = staticmethod(time.monotonic)

    def time(self):
        return 4e9


def test_a_job_that_breaks_is_not_restarted_in_a_hot_loop(product, new_repo, monkeypatch):
    starts = []

    def broken(*_):
        starts.append(time.monotonic())
        raise RuntimeError("a bug")

    with monkeypatch.context() as patch:
        patch.setattr("codesearch_indexer.scheduling.scheduler.Job", broken)
        product.add((repo := new_repo("bug")).url, until=None)
        wait_until(lambda: len(starts) > 3)
    assert min(later - earlier for earlier, later in pairwise(starts)) >= product.settings.sweep_seconds
    repo.assert_served(product)


def test_an_embedding_error_does_not_outlive_its_repository(product, new_repo, endpoint):
    product.add(new_repo("warm").url)
    endpoint.fail_with = 400
    repo_id = product.add(new_repo("refused").url, until="searchable")["id"]
    wait_until(lambda: "HTTP 400" in product.status(repo_id)["error"])
    product.remove(repo_id)
    wait_until(lambda: not product.stores.catalogue.active_encoder.error)


def test_a_collection_with_over_30_percent_dead_vectors_is_rebuilt_without_embedding(product, new_repo, endpoint):
    repo = new_repo("dead")
    repo.push({"kept.py": many_functions(range(900)), "dropped.py": many_functions(range(900, 1450))})
    repo_id = product.add(repo.url)["id"]
    old, embedded = collection(product), len(endpoint.texts)
    assert vectors_in_chroma(product) >= 1450

    repo.versions[repo.commit({"dropped.py": None})] = max(repo.versions.values())
    live = product.sync(repo_id)["vectorsTotal"]
    wait_until(lambda: collection(product) != old and vectors_in_chroma(product) == live)
    wait_until(lambda: old not in chroma_collections(product.settings.chroma_url))
    assert len(endpoint.texts) == embedded
    repo.assert_served(product)


def test_a_collection_that_chroma_cannot_read_is_rebuilt(product, new_repo, chroma):
    repo = new_repo("unreadable")
    # Chroma writes its index to disk after a thousand vectors.
    repo.push({"bulk.py": many_functions(range(1100))})
    product.add(repo.url)
    old = collection(product)
    chroma.kill()
    for file in chroma.log_file.parent.glob("data/*/*.pickle"):
        os.truncate(file, 100)
    chroma.start()
    wait_until(lambda: collection(product) != old)
    repo.assert_served(product)


def test_a_rebuilt_collection_holds_no_dead_vector(product, new_repo):
    repo = new_repo("few")
    repo.push({"kept.py": many_functions(range(20)), "dropped.py": many_functions([20])})
    repo_id = product.add(repo.url)["id"]
    repo.commit({"dropped.py": None})
    live, old = product.sync(repo_id)["vectorsTotal"], collection(product)
    drop_chroma_collections(product.settings.chroma_url)
    wait_until(lambda: collection(product) != old and vectors_in_chroma(product))
    product.wait(repo_id)
    assert vectors_in_chroma(product) == live


def test_a_lost_vector_pack_of_many_turns_is_made_whole_again(product, new_repo):
    repo = new_repo("large")
    repo.push({"bulk.py": many_functions(range(300))})
    total = product.add(repo.url)["vectorsTotal"]
    sets, incarnation = (
        product.stores.catalogue.vector_sets.known,
        product.record(product.repositories()[0]["id"]).incarnation,
    )
    (key,) = [key for key in sets if key.endswith(incarnation)]
    damaged = {pack.name for pack in sets[key].packs}
    for name in damaged:
        product.run(product.stores.blobs.put(name, b"damaged"))
    product.stop("agent")
    shutil.rmtree(product.settings.data / "agent" / "vectors")
    product.start("agent")
    wait_until(lambda: damaged.isdisjoint(pack.name for pack in sets[key].packs))
    repo.assert_served(product)
    assert sum(pack.size for pack in sets[key].packs) == total


def test_an_agent_repeats_a_half_done_commit_of_its_index(product, new_repo, tmp_path):
    repo = new_repo("halfway")
    repo.push({"unchanged.py": function("unchanged", "keeps its segment alive")})
    repo_id = product.add(repo.url)["id"]
    product.stop("agent")
    (index,) = product.settings.data.glob("agent/index-*")
    before = shutil.copytree(index, tmp_path / "before")
    repo.push()
    product.run(request_sync(product.stores, repo_id))
    product.start("agent")
    repo.assert_served(product)

    # As if killed just before the rename of meta.json: the new files are there, and so are the old.
    product.stop("agent")
    shutil.copytree(before, index, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".managed.json"))
    product.start("agent")
    repo.assert_served(product)


def rebuilds():
    return REGISTRY.get_sample_value("codesearch_search_index_rebuilds_total")


def zero_a_part(index, ending, keeps_time=False):
    for file in index.glob(f"*.{ending}"):
        before = file.stat()
        with file.open("r+b") as opened:
            opened.write(bytes(min(512, before.st_size // 2)))
        if keeps_time:
            os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("product", ["up"], indirect=True)
@pytest.mark.parametrize(
    ("ending", "when"), [("store", "stopped"), ("idx", "stopped"), ("term", "running"), ("idx", "decayed")]
)
def test_a_damaged_search_index_heals(product, new_repo, ending, when):
    product.add((repo := new_repo(f"zeroed{ending}{when}")).url)
    (index,), before = product.settings.data.glob("agent/index-*"), rebuilds()
    if when == "stopped":
        product.stop("agent")
    if when == "decayed":
        # Its start reads every file, so that only a failed search can draw attention to them again.
        product.start("agent")
    zero_a_part(index, ending, keeps_time=when == "decayed")
    if when == "stopped":
        assert IndexChecker(index).find_damage().endswith(ending)
        product.start("agent")

    def search_until_it_is_noticed():
        reply = product.send("request_codesearch_code_list", {"query": f"release {repo.word} part label"})
        assert reply.status_code in (200, 500, 503)
        return rebuilds() > before

    wait_until(search_until_it_is_noticed)
    wait_until(
        lambda: (
            (reply := product.send("request_codesearch_code_list", {"query": "/label/"})).is_success
            and reply.json()["value"]["total"]
        )
    )
    repo.assert_served(product)
    assert (rebuilds(), IndexChecker(index).find_damage()) == (before + 1, "")


def test_a_text_that_the_endpoint_refuses_costs_no_other_its_vector(product, new_repo, endpoint, monkeypatch):
    monkeypatch.setattr(endpoint, "refuses", lambda texts: len(texts) > 10 or "forbidden" in " ".join(texts))
    repo = new_repo("picky")
    repo.push({"bulk.py": many_functions(range(2000, 2070)), "odd.py": function("forbidden", "a word")})
    status = product.add(repo.url)
    assert (status["vectorsDone"], status["vectorsTotal"], status["error"]) == (73, 74, "")
    assert product.run(inspect_repository(product.stores, status["id"])).faults == []
    old = collection(product)
    product.run(
        check_collection(product.stores.catalogue, Chroma(product.settings.chroma_url), Manifests(product.stores))
    )
    assert collection(product) == old

    page = product.search("where is the forbidden word")
    assert (page["content"][0]["symbol"], page["degraded"]) == ("forbidden", True)
    assert not ask(product, repo)["degraded"]

    monkeypatch.undo()
    repo.push()
    assert product.sync(status["id"])["vectorsDone"] == 74


@pytest.mark.parametrize("kind", ["pack", "vectors"])
def test_a_damaged_blob_that_the_agent_no_longer_needs_is_made_again(product, new_repo, kind):
    repo_id = product.add((repo := new_repo(f"halved{kind}")).url)["id"]
    blobs, prefix = product.stores.blobs, f"{product.record(repo_id).incarnation}-{kind}-"
    (name,) = [name for name in product.run(blobs.names()) if name.startswith(prefix)]
    data = product.run(blobs.get(name))
    product.run(blobs.put(name, data[: len(data) // 2]))
    product.sync(repo_id, until=None)
    wait_until(lambda: not product.run(inspect_repository(product.stores, repo_id)).faults)
    repo.assert_served(product)
    wait_until(lambda: name not in product.run(blobs.names()))
