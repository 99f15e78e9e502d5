"""A flood of messages is refused ahead of routing, tracing and logging, which are most of what a refusal costs."""

import time

from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from codesearch.errors import BusyError, UnauthenticatedError
from codesearch_gateway.api.commands import AgentCommand
from codesearch_gateway.api.envelopes import MESSAGES_PATH, Envelope, open_envelope
from codesearch_gateway.middleware.reply_headers import ReplyHeaders
from codesearch_gateway.middleware.request_telemetry import HTTP_SECONDS
from codesearch_gateway.transport.agent_client import AgentClient, rpc
from codesearch_gateway.transport.credentials import authorization_of
from codesearch_gateway.transport.json_mapping import Reply

# A message that is let through is read twice.
_MAX_BYTES = 4096


class EarlyRefusal:
    def __init__(self, app: ASGIApp, agent: AgentClient) -> None:
        self._app = app
        self._shedding = agent.shedding

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_message = scope["type"] == "http" and (scope["method"], scope["path"]) == ("POST", MESSAGES_PATH)
        if not (
            is_message and self._shedding.has_limits and 0 < _length(connection := HTTPConnection(scope)) <= _MAX_BYTES
        ):
            await self._app(scope, receive, send)
            return
        started, unread = time.perf_counter(), [await receive()]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        if refusal := await self._refusal(connection, unread[0]):
            await ReplyHeaders(refusal)(scope, receive, send)
            HTTP_SECONDS.labels(MESSAGES_PATH, refusal.status_code).observe(time.perf_counter() - started)
        else:
            await self._app(scope, replay, send)

    async def _refusal(self, connection: HTTPConnection, part: Message) -> Reply | None:
        body = part.get("body", b"")
        envelope = await open_envelope(body) if len(body) == _length(connection) else None
        if not (isinstance(envelope, Envelope) and isinstance(envelope.command, AgentCommand)):
            return None
        try:
            key = rpc(envelope.command.method).path, authorization_of(connection)
        except UnauthenticatedError:
            return None
        return envelope.failure(BusyError()) if self._shedding.would_refuse(key) else None


def _length(connection: HTTPConnection) -> int:
    return int(connection.headers.get("content-length", 0))
