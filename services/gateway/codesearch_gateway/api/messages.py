"""Webview messages and agent commands, over HTTP and the WebSocket."""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import suppress

from fastapi import FastAPI, Request, Response, WebSocket, WebSocketDisconnect
from opentelemetry.trace import SpanKind

from codesearch.errors import CodesearchError
from codesearch.limits import MAX_BODY_BYTES
from codesearch.tasks import cancel
from codesearch.telemetry import continued_span, tracer
from codesearch_gateway.api.envelopes import MESSAGES_PATH, Envelope, open_envelope, unreadable
from codesearch_gateway.transport.agent_client import AgentClient
from codesearch_gateway.transport.bodies import read_body
from codesearch_gateway.transport.credentials import authorization_of
from codesearch_gateway.transport.disconnects import while_connected
from codesearch_gateway.transport.json_mapping import Reply

log = logging.getLogger(__name__)

_MESSAGES_AT_ONCE = 16
# More are read than are answered at once, because a close can be seen only behind the messages before it.
_MAX_UNANSWERED = 1000


def add_message_routes(app: FastAPI, agent: AgentClient) -> None:
    @app.post(MESSAGES_PATH, summary="Answer one webview message or agent command")
    async def messages(request: Request) -> Response:
        try:
            body, authorization = await read_body(request), authorization_of(request)
            return await while_connected(request.receive, _answer(agent, body, authorization, None))
        except CodesearchError as error:
            return unreadable(error, {})

    @app.websocket("/api/v1/ws")
    async def socket(websocket: WebSocket) -> None:
        authorization = authorization_of(websocket)
        await websocket.accept()
        answering: dict[asyncio.Task[None], int] = {}  # with each message's length
        slots = asyncio.Semaphore(_MESSAGES_AT_ONCE)

        async def reply_to(body: bytes | str) -> None:
            async with slots:
                reply = await _answer(agent, body, authorization, websocket.headers)
                with suppress(WebSocketDisconnect, RuntimeError):
                    await websocket.send_text(bytes(reply.body).decode())

        try:
            while (frame := await websocket.receive())["type"] == "websocket.receive":
                body = frame.get("bytes") or frame.get("text") or ""
                # Side by side, so that a slow search holds up nothing else; requestId tells the replies apart.
                task = asyncio.create_task(reply_to(body))
                answering[task] = len(body)
                task.add_done_callback(answering.pop)
                while len(answering) >= _MAX_UNANSWERED or sum(answering.values()) >= MAX_BODY_BYTES:
                    await asyncio.wait(answering, return_when="FIRST_COMPLETED")
        finally:
            await cancel(*answering)


async def _answer(agent: AgentClient, body: bytes | str, authorization: str, trace: Mapping[str, str] | None) -> Reply:
    """Without `trace`, it is part of the current one."""
    if not isinstance(envelope := await open_envelope(body), Envelope):
        return envelope
    if envelope.traceparent is not None:
        trace = {"traceparent": envelope.traceparent}
    name = envelope.name
    try:
        with tracer.start_as_current_span(name) if trace is None else continued_span(name, trace, SpanKind.INTERNAL):
            return envelope.reply(await envelope.command.run(agent, envelope.payload, authorization))
    except CodesearchError as error:
        return envelope.failure(error)
    except Exception:
        log.exception("%s failed", name)
        return envelope.failure(CodesearchError("The gateway failed; its log has the cause"))
