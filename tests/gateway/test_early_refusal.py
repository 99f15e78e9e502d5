import asyncio
from types import SimpleNamespace

import httpx
import pytest
from prometheus_client import REGISTRY

from codesearch.errors import BusyError
from codesearch.settings import load_settings
from codesearch.tasks import cancel
from codesearch_gateway.app import create_app
from codesearch_gateway.transport.agent_client import AgentClient, rpc
from codesearch_gateway.transport.shedding import Shedding

SEARCH = {"command": "git_search", "requestId": 7, "data": {"query": "cancel an order"}}
COPY = {"type": "request_copy_code", "value": {"code": "x = 1"}}


@pytest.fixture
async def gateway():
    """li has one search under way, and has just had a second refused. No agent is there."""
    settings, key = load_settings(), (rpc("GitSearch").path, "Bearer li")
    agent = AgentClient(settings)
    agent.shedding = Shedding(lambda: 0)

    async def call(outcome):
        async with agent.shedding.call(key):
            await outcome()

    async def refuse():
        raise BusyError

    under_way = asyncio.create_task(call(asyncio.Event().wait))
    await asyncio.sleep(0)
    with pytest.raises(BusyError):
        await call(refuse)
    transport = httpx.ASGITransport(create_app(settings, agent, agent.is_ready))
    async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:

        async def post(message, token="li"):
            return await client.post("/api/v1/messages", json=message, headers={"Authorization": f"Bearer {token}"})

        yield SimpleNamespace(post=post, agent=agent)
    await cancel(under_way)
    await agent.aclose()


def refusals_counted():
    labels = {"route": "/api/v1/messages", "status": "429"}
    return REGISTRY.get_sample_value("codesearch_http_seconds_count", labels) or 0


async def test_it_is_the_same_reply_as_a_late_refusal_and_is_counted_but_not_logged(gateway, caplog):
    caplog.set_level("INFO", "codesearch_gateway")
    before = refusals_counted()
    early = await gateway.post(SEARCH)
    assert not caplog.records
    late = await gateway.post(SEARCH | {"padding": "x" * 5000})
    assert len(caplog.records) == 1
    assert (early.status_code, early.headers, early.json()) == (429, late.headers, late.json())
    assert (early.headers["retry-after"], early.json()["requestId"], refusals_counted()) == ("1", 7, before + 2)


async def test_other_messages_and_other_callers_go_on_whole(gateway):
    asked = []

    async def answer(method, request, authorization):
        asked.append((method.descriptor.name, authorization))
        return method.response()

    gateway.agent.call = answer
    assert (await gateway.post(COPY)).json()["value"] == {"code": "x = 1"}
    assert (await gateway.post([])).status_code == 400
    assert (await gateway.post(SEARCH, "x" * 5000)).status_code == 401
    assert (await gateway.post(SEARCH, "wang")).is_success
    assert (await gateway.post({"command": "git_lang_list"})).is_success
    assert asked == [("GitSearch", "Bearer wang"), ("GitLangList", "Bearer li")]
