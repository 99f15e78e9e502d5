"""The client commands against a server that is missing, is something else, or is short of data."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.metadata import version

import pytest

from support.command import Command
from support.tools import free_port

EMPTY = {"content": [], "total": 0, "totalPage": 0, "currentPage": 1, "indexVersion": "", "truncated": False}


@pytest.fixture
def server():
    """Answers everything with `.answer`, and notes each request's path in `.paths`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            made.paths.append(self.path)
            status, body = made.answer
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(body.encode())

        do_GET = do_POST

    with HTTPServer(("127.0.0.1", 0), Handler) as made:
        made.url, made.paths = f"http://127.0.0.1:{made.server_port}", []
        threading.Thread(target=made.serve_forever, args=(0.01,)).start()
        yield made
        made.shutdown()


@pytest.fixture
def nowhere():
    return f"http://127.0.0.1:{free_port()}"


def test_the_version_needs_no_gateway(nowhere):
    assert Command(nowhere)("--version").stdout == f"codesearch {version('codesearch')}\n"


def test_a_missing_gateway_is_named_with_what_to_do(nowhere):
    error = Command(nowhere)("search", "x", code=2).stderr
    assert f"Cannot reach {nowhere}: Connection refused" in error
    assert "codesearch up" in error


@pytest.mark.parametrize("url", ["ftp://127.0.0.1:{}", "http://127.0.0.1:{}x", "http://me:hunter2@127.0.0.1:{}"])
def test_a_bad_url_is_refused_without_being_quoted(nowhere, url):
    error = Command(nowhere)("repo", "list", "--url", url.format(free_port()), code=2).stderr
    assert "The gateway's URL must" in error
    assert "hunter2" not in error


@pytest.mark.parametrize("answer", [(200, "<html>"), (200, "{}"), (502, "Bad gateway"), (302, "")])
def test_another_kind_of_server_is_told_from_a_gateway_and_no_redirect_is_followed(server, answer):
    server.answer = answer
    assert server.url in Command(server.url, CODESEARCH_TOKEN="secret")("search", "x", code=2).stderr
    assert server.paths == ["/api/v1/messages"]


def test_an_error_message_does_not_steer_the_terminal(server):
    server.answer = 400, json.dumps({"error": {"code": "INVALID_ARGUMENT", "message": "bad\x1b[2J"}})
    assert Command(server.url)("search", "x", code=2).stderr == "codesearch: bad\ufffd[2J\n"


def test_incomplete_data_is_noted_on_standard_error_and_loopback_needs_no_proxy(server, nowhere):
    server.answer = 200, json.dumps({"data": EMPTY | {"indexing": True, "degraded": True}})
    done = Command(server.url, http_proxy=nowhere, no_proxy="")("search", "x", code=1)
    assert "Indexing is under way" in done.stderr
    assert "keywords alone" in done.stderr
    assert done.stdout == ""
