"""Around every RPC of ours: its span, its caller, its metrics, and its error as a status."""

import logging
import time
from collections.abc import Awaitable, Callable
from typing import Any

import grpc
from opentelemetry.trace import SpanKind, StatusCode
from prometheus_client import Histogram

from codesearch.errors import ANSWERED_KEY, CodesearchError
from codesearch.telemetry import continued_span
from codesearch_agent.access import Access, current_caller

log = logging.getLogger(__name__)

_RPC_SECONDS = Histogram("codesearch_rpc_seconds", "Time to answer an RPC.", ["method", "code"])
# Its signature stands in for a caller.
_NEEDS_NO_CALLER = frozenset({"/codesearch.v1.RepositoryService/ReceiveWebhook"})


class Interceptor(grpc.aio.ServerInterceptor):
    def __init__(self, access: Access) -> None:
        self._access = access
        self.in_flight = 0

    async def intercept_service(
        self, continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]], details: grpc.HandlerCallDetails
    ) -> Any:
        handler = await continuation(details)
        method = details.method
        if handler is None or not method.startswith("/codesearch."):
            return handler
        metadata = {key: value for key, value in details.invocation_metadata if isinstance(value, str)}

        async def answer(request: object, context: grpc.aio.ServicerContext[Any, Any]) -> Any:
            started, status = time.perf_counter(), "CANCELLED"
            with continued_span(method[1:], metadata, SpanKind.SERVER) as span:
                self.in_flight += 1
                try:
                    if method not in _NEEDS_NO_CALLER:
                        current_caller.set(await self._access.identify(metadata))
                    response = await handler.unary_unary(request, context)
                    status = "OK"
                    return response
                except CodesearchError as error:
                    status, message = error.status, str(error)
                except Exception:
                    log.exception("%s failed", method)
                    status, message = "INTERNAL", "The agent failed; its log has the cause"
                finally:
                    self.in_flight -= 1
                    span.set_attributes({"rpc.system.name": "grpc", "rpc.response.status_code": status})
                    _RPC_SECONDS.labels(method.rpartition("/")[2], status).observe(time.perf_counter() - started)
                span.set_status(StatusCode.ERROR)
            # The message travels in a header, which has a size limit.
            return await context.abort(grpc.StatusCode[status], message[:700], ((ANSWERED_KEY, "1"),))

        return grpc.unary_unary_rpc_method_handler(answer, handler.request_deserializer, handler.response_serializer)
