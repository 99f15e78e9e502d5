"""Remotes that hang or always fail, corrupt mirrors, and lost blobs."""

import shutil
import socket

import pytest

from support.faults import blob_names, on_blobs, searching_throughout
from support.processes import wait_until

SETTINGS = {"garbage_seconds": 2, "workers": 1, "git_idle_seconds": 3}


def test_a_remote_that_hangs_times_out_and_says_so(product, new_repo):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hung = product.add(f"http://127.0.0.1:{silent.getsockname()[1]}/team/hung.git", until=None)
        product.add((repo := new_repo("other")).url)
        assert "the remote was silent for 3 seconds" in product.wait(hung["id"], "failed")["error"]
    repo.assert_served(product)


def test_a_fetch_that_hangs_keeps_the_old_commit_served_and_heals(product, new_repo, gate):
    repo = new_repo("slow")
    old = product.add(repo.url)
    with searching_throughout(product, repo):
        with gate.holding("fetch"):
            repo.push()
            status = product.sync(old["id"], until="failed")
            assert "timed out" in status["error"]
            assert status["commit"] == repo.served_commit(product) == old["commit"]
        repo.assert_served(product)


def test_a_repository_that_always_fails_shows_why_and_blocks_no_other(product, new_repo):
    broken, sound = new_repo("broken"), new_repo("sound")
    old = product.add(broken.url)
    away = broken.path.rename(broken.path.with_name("away"))
    assert "does not appear to be a git repository" in product.sync(old["id"], until="failed")["error"]
    product.add(sound.url)
    assert broken.served_commit(product) == old["commit"]
    wait_until(lambda: product.metric("indexer", "codesearch_failed_repositories") == 1)

    away.rename(broken.path)
    broken.assert_served(product)
    wait_until(lambda: product.metric("indexer", "codesearch_failed_repositories") == 0)


def overwrite(mirror, pattern):
    files = [file for file in mirror.glob(pattern) if file.is_file()]
    assert files
    for file in files:
        size = file.stat().st_size
        file.unlink()
        file.write_bytes(b"\xff" * size)


CORRUPTIONS = {
    "packs": lambda mirror: overwrite(mirror, "objects/pack/*.pack"),
    "refs": lambda mirror: overwrite(mirror, "refs/*/*"),
    "config": lambda mirror: overwrite(mirror, "config"),
    "shallow": lambda mirror: overwrite(mirror, "shallow"),
    "no objects": lambda mirror: shutil.rmtree(mirror / "objects"),
    "stale lock": lambda mirror: (mirror / "shallow.lock").touch(),
}


def test_a_corrupt_mirror_is_cloned_again_without_a_failure(product, new_repo, subtests):
    repo = new_repo("corrupt")
    others = set(product.folder.glob("*/mirrors/*"))
    repo_id = product.add(repo.url)["id"]
    (mirror,) = set(product.folder.glob("*/mirrors/*")) - others
    with searching_throughout(product, repo):
        for name, corrupt in CORRUPTIONS.items():
            with subtests.test(name):
                corrupt(mirror)
                repo.push()
                product.sync(repo_id, until=None)
                repo.assert_served(product)
    failures = [line for line in product.logs.splitlines() if "Indexing corrupt failed" in line]
    assert [line for line in failures if "timed out" not in line] == []


@pytest.mark.parametrize("kind", ["pack", "vectors"])
def test_a_lost_blob_is_made_again(product, new_repo, kind):
    def stored():
        return {name for name in set(blob_names(product)) - others if f"-{kind}-" in name}

    others = set(blob_names(product))
    product.add((repo := new_repo(f"lost{kind}")).url)
    (lost,) = stored()
    with searching_throughout(product, repo):
        on_blobs(product, lambda blobs: blobs.delete(lost))
        wait_until(stored, f"a new {kind} blob")
        repo.assert_served(product)


def test_a_push_on_top_of_a_damaged_manifest_is_indexed_from_scratch(product, new_repo):
    others = set(blob_names(product))
    repo_id = product.add((repo := new_repo("manifest")).url)["id"]
    (name,) = [name for name in set(blob_names(product)) - others if "-manifest-" in name]
    on_blobs(product, lambda blobs: blobs.put(name, b"CSB\x01 no longer zstd"))
    repo.push()
    product.sync(repo_id, until=None)
    repo.assert_served(product)
