"""The /code and /rag/repositories routes, and their OpenAPI description."""

import json

import jsonschema
import pytest

from codesearch.limits import MAX_BODY_BYTES
from support.client import RAG
from support.repos import GitRepo
from support.tools import free_port

REPOSITORIES = "/rag/repositories"

pytestmark = pytest.mark.usefixtures("repo")


@pytest.fixture(scope="module")
def description(stack):
    return stack.http.get("/openapi.json").json()


@pytest.fixture
def call(stack, description):
    """Calls a route, and holds the reply against the status expected and against the route's description."""

    def send(verb, path, status=200, repo_id="", **options):
        response = stack.http.request(verb, RAG + path.replace("{id}", repo_id), **options)
        assert response.status_code == status, response.text
        replies = description["paths"][RAG + path][verb.lower()]["responses"]
        schema = replies[str(status) if status < 300 else "default"]["content"]["application/json"]["schema"]
        jsonschema.validate(response.json(), closed(schema))
        return response.json()

    return send


def closed(schema):
    """The same schema, refusing any field that it does not describe."""
    if "items" in schema:
        return schema | {"items": closed(schema["items"])}
    assert "type" in schema
    properties = {name: closed(one) for name, one in schema.get("properties", {}).items()}
    return schema | {"properties": properties, "additionalProperties": False}


def test_search_takes_either_set_of_fields(call, stack, repo):
    page = stack.search("取消订单", language="java", page=2, pageSize=1)
    assert page["content"]
    fields = {"content": "取消订单", "repoIds": [repo.id], "languages": ["Java"], "currentPage": 2, "pageSize": 1}
    assert call("POST", "/code/search", json=fields) == page
    assert (
        call("POST", "/code/search", json={"query": "取消订单", "language": "java", "page": 2, "pageSize": 1}) == page
    )
    assert call("POST", "/code/search", json=fields | {"repoIds": ["other"]})["content"] == []


def test_the_lists_answer_get_and_post(call, stack):
    languages = stack.value("request_codesearch_language_list")
    assert call("GET", "/code/getLanguages") == call("POST", "/code/getLanguages") == languages
    fields = {"repoName": "shop", "pageSize": 3}
    page = stack.value("request_codesearch_repository_list", **fields)
    assert call("GET", "/code/getUserRepos", params=fields) == call("POST", "/code/getUserRepos", json=fields) == page


def test_a_repository_is_added_twice_synced_and_removed(call, stack, tmp_path):
    made = GitRepo(tmp_path / "Basket", {"a.py": "def first(): pass\n", "a.png": b"\x89PNG\0\0"})
    made.git("branch", "next")
    repo_id = call("POST", REPOSITORIES, 202, json={"repoUrl": made.url, "branches": ["next"]})["id"]
    again = json.dumps({"repoUrl": f"file://{made.url}/"}).encode("utf-8-sig")
    assert call("POST", REPOSITORIES, 202, content=again)["id"] == repo_id
    stack.wait(repo_id)
    assert [one["repoName"] for one in call("GET", REPOSITORIES)["content"]] == ["Basket", "shop"]

    commit = made.commit({"a.py": "def second(): pass\n"})
    call("POST", REPOSITORIES + "/{id}/sync", 202, repo_id)
    stack.wait(repo_id, "searchable", commit)
    status = call("GET", REPOSITORIES + "/{id}", 200, repo_id)
    assert status["branches"] == ["main", "next"]
    assert {(file["path"], bool(file["reason"])) for file in status["skipped"]} == {("a.png", True)}

    call("DELETE", REPOSITORIES + "/{id}", 200, repo_id)
    assert stack.search('"def second"')["content"] == []
    for verb, path in [("GET", "/{id}"), ("DELETE", "/{id}"), ("POST", "/{id}/sync")]:
        for unknown in (repo_id, "取消.*"):
            assert call(verb, REPOSITORIES + path, 404, unknown)["error"]["code"] == "NOT_FOUND"


def test_what_is_no_repository_is_refused_with_the_cause(call, stack, tmp_path):
    for body, cause in [
        ({}, "blank"),
        ({"repoUrl": 5}, "repoUrl must be a string"),
        ({"repoUrl": str(tmp_path)}, "not a git repository"),
        ({"repoUrl": str(tmp_path / "missing")}, "no such folder"),
        ({"repoUrl": str(tmp_path), "branches": "main"}, "branches must be a list"),
        ([], "JSON object"),
    ]:
        assert cause in call("POST", REPOSITORIES, 400, json=body)["error"]["message"]
    assert "not valid JSON" in call("POST", REPOSITORIES, 400, content="repoUrl=a")["error"]["message"]
    assert len(stack.repositories()) == 1


def test_a_secret_in_a_url_is_refused_and_written_nowhere(call, stack):
    place = f"127.0.0.1:{free_port()}/team/app.git"
    for url in (f"http://me:hunter2@{place}", f"http://{place}?private_token=hunter2", f"http://ghp_hunter2@{place}"):
        message = call("POST", REPOSITORIES, 400, json={"repoUrl": url})["error"]["message"]
        assert "CODESEARCH_CONFIG" in message
        assert "hunter2" not in message
    assert "hunter2" not in stack.logs


def test_an_unreachable_url_fails_visibly_and_search_goes_on(stack):
    status = stack.add(f"http://127.0.0.1:{free_port()}/team/gone.git", until="failed")
    assert "connect" in status["error"].lower()
    assert stack.search("cancelOrder")["content"]
    stack.remove(status["id"])


def test_a_body_over_the_limit_is_refused_even_without_a_stated_length(call, stack):
    blocks = (b" " * 2**20 for _ in range(MAX_BODY_BYTES // 2**20 + 1))
    assert "32 MiB" in call("POST", "/code/search", 413, content=blocks)["error"]["message"]
    assert [stack.http.get(probe).status_code for probe in ("/healthz", "/readyz")] == [200, 200]


def test_a_wrong_route_or_verb_gets_a_json_error(stack):
    assert stack.http.get(f"{RAG}/code/nothing").json()["error"]["code"] == "NOT_FOUND"
    assert stack.http.get(f"{RAG}/code/search").json()["error"]["code"] == "UNIMPLEMENTED"


def test_the_description_gives_the_fields_of_each_body(description):
    for path, fields in {
        "/code/search": {"content", "repoIds", "languages", "currentPage", "pageSize", "query", "repoUrl"},
        "/code/onlineSearch": {"content"},
        REPOSITORIES: {"repoUrl", "branches"},
        "/rag/incbatchload": {"repoName", "files"},
        "/web/parseurl": {"url"},
    }.items():
        body = description["paths"][RAG + path]["post"]["requestBody"]["content"]["application/json"]
        assert body["schema"]["properties"].keys() >= fields
    names = [operation["operationId"] for verbs in description["paths"].values() for operation in verbs.values()]
    assert len(names) == len(set(names))
