import json

import pytest
from websockets.sync.client import connect

from support import shop
from support.repos import GitRepo

STATUSES = {None: 200, "INVALID_ARGUMENT": 400, "NOT_FOUND": 404, "RESOURCE_EXHAUSTED": 413}


@pytest.fixture(scope="module")
def repo(stack, tmp_path_factory):
    made = GitRepo(tmp_path_factory.mktemp("repos") / "shop", shop.FILES)
    made.id = stack.add(made.url)["id"]
    return made


@pytest.fixture
def websocket(stack):
    with connect(f"{stack.url.replace('http', 'ws', 1)}/api/v1/ws", proxy=None, compression=None) as opened:
        yield opened


@pytest.fixture
def exchange(stack, websocket):
    """Sends a message over HTTP and over the WebSocket, which must answer alike, and stay open."""

    def send(message):
        body = message if isinstance(message, bytes | str) else json.dumps(message)
        response = stack.http.post("/api/v1/messages", content=body)
        reply = response.json()
        assert response.status_code == STATUSES[reply.get("error", {}).get("code")]
        websocket.send(body)
        assert json.loads(websocket.recv(60)) == reply
        websocket.send('{"command": "git_lang_list", "requestId": "still open"}')
        assert json.loads(websocket.recv(60))["requestId"] == "still open"
        return reply

    return send
