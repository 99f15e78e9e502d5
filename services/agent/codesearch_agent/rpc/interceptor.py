"""Around every RPC of ours: its span, its caller, its metrics, its audit record, and its error as a status."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, aclosing, nullcontext
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from opentelemetry.trace import SpanKind, StatusCode
from prometheus_client import Histogram

from codesearch.errors import (
    ANSWERED_KEY,
    RETRY_AFTER_KEY,
    CodesearchError,
    DeadlineExceededError,
    InvalidArgumentError,
)
from codesearch.limits import MAX_PLAIN_REQUEST_BYTES, MAX_STALL_SECONDS, is_refused_when_busy
from codesearch.telemetry import continued_span
from codesearch.v1.search_pb2 import GitSearchRequest
from codesearch_agent.access import Caller, current_caller
from codesearch_agent.access.audit import Streamed
from codesearch_agent.access.gate import Gate
from codesearch_agent.index.integrity import is_panic
from codesearch_agent.rpc.admission import Admission
from codesearch_agent.search.answers import is_short_question

log = logging.getLogger(__name__)

_RPC_SECONDS = Histogram("codesearch_rpc_seconds", "Time to answer an RPC.", ["method", "code"])


class Interceptor(grpc.aio.ServerInterceptor):
    def __init__(self, gate: Gate, on_failure: Callable[[], None], cores: int) -> None:
        self._admission = Admission(cores)
        self._gate = gate
        self._on_failure = on_failure
        self.in_flight = 0

    async def intercept_service(
        self, continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]], details: grpc.HandlerCallDetails
    ) -> Any:
        handler = await continuation(details)
        method = details.method
        if handler is None or not method.startswith("/codesearch."):
            return handler
        metadata = {key: value for key, value in details.invocation_metadata if isinstance(value, str)}
        action, gate = method.rpartition("/")[2], self._gate

        async def answer(sent: bytes, context: grpc.aio.ServicerContext[Any, Any]) -> Any:
            started, status, request, response = time.perf_counter(), "CANCELLED", None, None
            trailers = [(ANSWERED_KEY, "1")]
            with continued_span(method[1:], metadata, SpanKind.SERVER) as span:
                self.in_flight += 1
                try:
                    # A message can take fifty times its size in memory, so only a known caller's may be large.
                    if len(sent) <= MAX_PLAIN_REQUEST_BYTES:
                        request = _decoded(handler, sent)
                    if caller := await gate.identify(action, metadata):
                        current_caller.set(caller)
                        await gate.charge(action, caller)
                    if request is None:
                        _require_room(action, caller, len(sent))
                        request = _decoded(handler, sent)
                    if handler.response_streaming:
                        response = Streamed()
                        await _stream(handler.unary_stream(request, context), context, response)
                    else:
                        async with self._place_for(method, request, caller):
                            response = await handler.unary_unary(request, context)
                    status = "OK"
                    return None if handler.response_streaming else response
                except CodesearchError as error:
                    status, message = error.status, str(error)
                    trailers += [(RETRY_AFTER_KEY, str(error.retry_in))] if error.retry_in else []
                except BaseException as error:
                    if not (isinstance(error, Exception) or is_panic(error)):
                        raise
                    self._on_failure()
                    log.exception("%s failed", method)
                    status, message = "INTERNAL", "The agent failed; its log has the cause"
                finally:
                    self.in_flight -= 1
                    span.set_attributes({"rpc.system.name": "grpc", "rpc.response.status_code": status})
                    _RPC_SECONDS.labels(action, status).observe(time.perf_counter() - started)
                    if gate.audit:
                        caller = current_caller.get(None)
                        await gate.audit.record(action, caller, context.peer(), status, request, response)
                span.set_status(StatusCode.ERROR)
            # The message travels in a header, which has a size limit.
            return await context.abort(grpc.StatusCode[status], message[:700], tuple(trailers))

        if handler.response_streaming:
            return grpc.unary_stream_rpc_method_handler(answer, None, handler.response_serializer)
        return grpc.unary_unary_rpc_method_handler(answer, None, handler.response_serializer)

    def _place_for(self, method: str, request: Any, caller: Caller | None) -> AbstractAsyncContextManager[None]:
        if not (caller and is_refused_when_busy(method)):
            return nullcontext()
        is_question = isinstance(request, GitSearchRequest) and is_short_question(request)
        return (self._admission.questions if is_question else self._admission.others).admitted(caller.name)


async def _stream(parts: AsyncGenerator[Any], context: grpc.aio.ServicerContext[Any, Any], sent: Streamed) -> None:
    async with aclosing(parts):
        async for part in parts:
            sent.add(part)
            try:
                async with asyncio.timeout(MAX_STALL_SECONDS):
                    await context.write(part)
            except TimeoutError:
                raise DeadlineExceededError(f"The caller read nothing for {MAX_STALL_SECONDS} seconds") from None
            except grpc.aio.InternalError:
                # A write that is under way hears of the caller's leaving before the task does.
                raise asyncio.CancelledError from None


def _require_room(action: str, caller: Caller | None, size: int) -> None:
    if action == "UploadFiles" and caller:
        caller.require_admin()
    elif action != "ReceiveWebhook":
        raise InvalidArgumentError(f"The request has {size} bytes; the limit is {MAX_PLAIN_REQUEST_BYTES}")


def _decoded(handler: Any, sent: bytes) -> Any:
    try:
        return handler.request_deserializer(sent)
    except DecodeError:
        raise InvalidArgumentError("The request is not a valid protobuf message of its type") from None
