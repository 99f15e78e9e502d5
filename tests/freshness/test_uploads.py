"""/rag/incbatchload, in both modes: the batches are stored differently."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from codesearch.limits import MAX_BATCH_FILES, MAX_PATH_BYTES
from support.client import RAG


def paths(stack, name):
    return {hit["filePath"] for hit in stack.hits("/./", repoUrl=f"upload://{name}")}


def test_batches_add_change_and_delete_files(stack):
    first = stack.upload("团队/tools", {"a.py": "def alpha():\n    pass\n", "b.py": "beta = 1\n", "empty.py": ""})
    assert (first["repoName"], first["repoType"], first["fileCount"]) == ("团队/tools", "upload", 2)
    second = stack.upload("团队/tools", {"a.py": "def gamma():\n    pass\n", "b.py": None, "never.py": None})
    assert (second["id"], second["fileCount"]) == (first["id"], 1)
    assert second["commit"] != first["commit"]
    assert second["skipped"] == [{"path": "empty.py", "reason": "empty", "branch": "main"}]
    assert [hit["symbol"] for hit in stack.hits("/alpha|beta|gamma/")] == ["gamma"]

    assert stack.upload("团队/tools", {})["commit"] == stack.sync(first["id"])["commit"] == second["commit"]
    assert stack.upload("团队/tools", {"a.py": None, "empty.py": "filled = 1"})["skipped"] == []
    assert paths(stack, "团队/tools") == {"empty.py"}


def test_a_file_saved_on_windows_is_the_same_file(stack):
    status = stack.upload("windows", {"src/订单.py": "# 总价\ntotal = 1\n"})
    stack.upload("windows", {".\\src\\订单.py": "\ufeff# 总价\r\ntotal = 2\r\n"})
    assert paths(stack, "windows") == {"src/订单.py"}
    assert stack.file(status["repoUrl"], "src/订单.py")["content"] == "# 总价\ntotal = 2\n"


def test_batches_sent_without_waiting_all_apply_in_order(stack):
    def send(sender):
        for number in range(8):
            files = {f"{sender}/last.txt": f"batch {number}", f"{sender}/{number}.txt": "x"}
            status = stack.upload("hurried", files, until=None)
        return status

    with ThreadPoolExecutor(3) as senders:
        (repo_id,) = {status["id"] for status in senders.map(send, "abc")}
    assert stack.wait(repo_id, "searchable")["fileCount"] == 27
    assert [hit["code"] for hit in stack.hits('"batch "', repoUrl="upload://hurried")] == ["batch 7"] * 3


def test_a_batch_may_be_larger_than_a_nats_or_grpc_message(stack):
    noise = random.Random(1).randbytes(3 * 2**20).hex()
    status = stack.upload("large", {"noise.txt": noise, "small.txt": "kept"}, until="searchable")
    assert [(one["path"], one["reason"]) for one in status["skipped"]] == [("noise.txt", "too large")]
    assert paths(stack, "large") == {"small.txt"}


@pytest.mark.parametrize(
    ("batch", "cause"),
    [
        ({"repoName": " "}, "repoName"),
        ({"repoName": "../up"}, "repoName"),
        ({"files": [{"path": "../a.py", "content": "x"}]}, "relative"),
        ({"files": [{"path": "/a.py", "content": "x"}]}, "relative"),
        ({"files": [{"content": "x"}]}, "relative"),
        ({"files": [{"path": "ok.py", "content": "x"}, {"path": "a.py"}]}, "content or deleted"),
        ({"files": [{"path": "a.py", "content": 1}]}, "files must be"),
        ({"files": "a.py"}, "files must be"),
        ({"files": [{"path": "长" * (MAX_PATH_BYTES // 3 + 1), "content": "x"}]}, str(MAX_PATH_BYTES)),
        ({"files": [{"path": "a.py", "content": "x"}] * (MAX_BATCH_FILES + 1)}, str(MAX_BATCH_FILES)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_batch_is_refused_whole(stack, batch, cause):
    reply = stack.http.post(f"{RAG}/rag/incbatchload", json={"repoName": "refused", **batch})
    assert reply.status_code == 400
    assert cause in reply.json()["error"]["message"]
    assert stack.repositories(repoName="refused") == []
