"""The production manifests as processes: two gateways, two agents, two indexers and three NATS servers."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count, product

import httpx
import pytest
from grpc import secure_channel, ssl_channel_credentials

from codesearch.v1.search_pb2 import GitSearchRequest
from codesearch.v1.search_pb2_grpc import CodeSearchServiceStub
from support import shop
from support.client import Client
from support.image import checkout_image
from support.local_cluster import LocalCluster
from support.processes import wait_until

# The first test also waits for ten processes to start.
pytestmark = pytest.mark.timeout(900)

NOUNS = ("order", "user", "invoice", "session", "ticket", "coupon")
VERBS = ("cancel", "validate", "export", "archive", "merge", "notify")
QUERIES = ["用户认证逻辑", "取消订单", "导出发票", "validate a coupon", "merge sessions", "notify the user", "archive"]
SEARCHES = 'codesearch_rpc_seconds_count{code="OK",method="GitSearch"}'
JOBS = 'codesearch_index_jobs_total{outcome="indexed"}'
OVERRIDES = {"WORKERS": 1, "DRAIN_SECONDS": 2, "RATE_LIMIT": 0, "SWEEP_SECONDS": 1, "LEASE_SECONDS": 6}

_upload_numbers = count()


def _module(noun, rng):
    return "\n\n".join(
        f'def {verb}_{noun}({noun}):\n    """{verb.title()} the {noun}."""\n'
        + "".join(f"    {noun}.{rng.choice(VERBS)}({rng.choice(NOUNS)})\n" for _ in range(rng.randint(3, 8)))
        for verb in VERBS
    )


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    overrides = {f"CODESEARCH_{name}": str(value) for name, value in OVERRIDES.items()}
    with LocalCluster("production", checkout_image(), tmp_path_factory.mktemp("cluster"), overrides) as running:
        assert [len(running.pods(app)) for app in ("gateway", "agent", "indexer", "nats")] == [2, 2, 2, 3]
        running.token = running.manifests.data("Secret", "codesearch-credentials")["admin-token"]
        running.clients = {
            pod: Client(f"http://{pod.endpoint('http')}", running.token) for pod in running.pods("gateway")
        }
        client, rng = _client(running), random.Random(1)
        client.upload("shop", {path: text for path, text in shop.FILES.items() if isinstance(text, str)}, until=None)
        for noun in NOUNS:
            client.upload(noun, {f"{noun}.py": _module(noun, rng)}, until=None)
        _wait_until_agents_are_current(running)
        yield running


def _client(cluster):
    """As a load balancer would choose."""
    pods = random.sample(cluster.pods("gateway"), 2)
    return cluster.clients[next(pod for pod in pods if pod.passes("readinessProbe"))]


def _ask_agent(cluster, pod, query):
    authority = cluster.manifests.data("Secret", "codesearch-agent-tls")["ca.crt"].encode()
    options = [("grpc.ssl_target_name_override", "codesearch-agent")]
    with secure_channel(pod.endpoint("grpc"), ssl_channel_credentials(authority), options) as channel:
        metadata = [("authorization", f"Bearer {cluster.token}")]
        return CodeSearchServiceStub(channel).GitSearch(GitSearchRequest(query=query), metadata=metadata, timeout=60)


def _wait_until_agents_are_current(cluster):
    def are_current():
        pages = [_ask_agent(cluster, pod, "order") for pod in cluster.pods("agent")]
        return not any(page.indexing or page.degraded for page in pages) and is_ready(_client(cluster).repositories())

    def is_ready(repositories):
        return all(repository["state"] == "ready" for repository in repositories)

    wait_until(are_current, lambda: f"every repository to be ready: {_client(cluster).repositories()}", 200)


def _index_something_new(cluster):
    """Uploading is harmless to repeat, and is refused while NATS elects a leader."""
    name = f"fresh_{next(_upload_numbers)}"
    batch = {"repoName": name, "files": [{"path": "fresh.py", "content": f"def {name}(): pass\n"}]}
    wait_until(lambda: _client(cluster).http.post("/api/ragserver/v1/rag/incbatchload", json=batch).is_success, name)
    for pod in cluster.pods("agent"):
        wait_until(lambda pod=pod: _ask_agent(cluster, pod, f'"{name}("').total, f"{name} on {pod.name}")


@contextmanager
def _under_load(cluster):
    """Searches go on throughout, and each must find its function. None is tried twice."""
    stop = threading.Event()

    def search():
        searches = 0
        while not stop.wait(0.1):
            assert _client(cluster).search("cancelOrder")["content"][0]["symbol"] == "OrderService.cancelOrder"
            searches += 1
        return searches

    with ThreadPoolExecutor() as pool:
        searchers = [pool.submit(search) for _ in range(3)]
        try:
            yield
        finally:
            stop.set()
    assert all(searcher.result() for searcher in searchers)


def _each_gateway_reaches_both_agents(cluster):
    for client, pod in product(cluster.clients.values(), cluster.pods("agent")):
        before = pod.metric(SEARCHES)
        wait_until(lambda: client.search("order") and pod.metric(SEARCHES) > before, f"a search on {pod.name}")  # noqa: B023


def test_indexers_share_the_work_and_do_none_of_it_twice(cluster):
    jobs = [pod.metric(JOBS) for pod in cluster.pods("indexer")]
    assert all(jobs)
    assert sum(jobs) == len(_client(cluster).repositories())


def test_a_gateway_takes_turns_between_the_agents(cluster):
    _each_gateway_reaches_both_agents(cluster)
    client, agents = _client(cluster), cluster.pods("agent")
    before = [pod.metric(SEARCHES) for pod in agents]
    for _ in range(20):
        client.search("order")
    assert all(pod.metric(SEARCHES) - earlier >= 8 for pod, earlier in zip(agents, before, strict=True))


def test_a_rolling_restart_of_gateways_fails_no_search(cluster):
    with _under_load(cluster):
        for pod in cluster.pods("gateway"):
            assert pod.terminate() == 0
            cluster.start(pod).wait_ready()


def test_a_rolling_restart_of_agents_fails_no_search_and_they_agree_whatever_their_history(cluster):
    # One agent keeps an index full of deleted documents; the other starts from nothing.
    rng = random.Random(2)
    for _ in range(4):
        _client(cluster).upload(
            "churn", {"churn.py": "def cancel(order):\n" + "    user.merge(order)\n" * rng.randint(9, 99)}, "searchable"
        )
    _wait_until_agents_are_current(cluster)
    with _under_load(cluster):
        for pod, keeps_volume in zip(cluster.pods("agent"), (False, True), strict=True):
            assert pod.terminate() == 0
            if not keeps_volume:
                cluster.wipe_volume(pod)
            cluster.start(pod).wait_ready()
            assert _ask_agent(cluster, pod, "cancelOrder").content[0].symbol == "OrderService.cancelOrder"
    for query in QUERIES:
        first, second = ({hit.id for hit in _ask_agent(cluster, pod, query).content} for pod in cluster.pods("agent"))
        assert len(first & second) >= 0.9 * max(len(first), len(second)) > 0, query


def test_a_rolling_restart_of_indexers_fails_no_search_and_forgets_no_upload(cluster):
    with _under_load(cluster):
        for pod in cluster.pods("indexer"):
            _client(cluster).upload(pod.name, {"a.py": "restarted = True\n"}, until=None)
            assert pod.terminate() == 0
            cluster.start(pod).wait_ready()
        wait_until(lambda: len({hit["repoName"] for hit in _client(cluster).hits('"restarted"')}) == 2, "both uploads")


def test_losing_the_leading_nats_server_fails_no_search_and_indexing_goes_on(cluster):
    def leads_catalogue(pod):
        report = httpx.get(f"http://{pod.endpoint('monitor')}/jsz?streams=true&accounts=true").json()
        streams = (stream for account in report["account_details"] for stream in account["stream_detail"])
        return any(one["name"].startswith("KV_") and one["cluster"]["leader"] == pod.name for one in streams)

    leader = next(filter(leads_catalogue, cluster.pods("nats")))
    with _under_load(cluster):
        leader.discard()
        _index_something_new(cluster)
        cluster.start(leader).wait_ready()


def test_a_rolling_restart_of_nats_fails_no_search(cluster):
    with _under_load(cluster):
        for pod in cluster.pods("nats"):
            pod.terminate()
            cluster.start(pod).wait_ready()
        _index_something_new(cluster)


def test_a_killed_agent_fails_no_search(cluster):
    with _under_load(cluster):
        survivor = cluster.pods("agent")[1]
        cluster.pods("agent")[0].discard()
        before = survivor.metric(SEARCHES)
        wait_until(lambda: survivor.metric(SEARCHES) > before + 20, "searches on the other agent")
