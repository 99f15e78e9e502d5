"""Calls to the agents: balanced over the healthy ones, with a deadline, and tried again when one goes away."""

import asyncio
import json
import logging
import time
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from functools import cache
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health_pb2, health_pb2_grpc
from opentelemetry.trace import SpanKind

from codesearch.errors import (
    ANSWERED_KEY,
    EXPOSED_KEY,
    RETRY_AFTER_KEY,
    BusyError,
    DeadlineExceededError,
    UnavailableError,
    error_for_status,
)
from codesearch.grpc_tls import channel_credentials
from codesearch.limits import MAX_GRPC_BYTES, is_refused_when_busy
from codesearch.settings import Settings
from codesearch.telemetry import trace_headers, tracer
from codesearch.v1 import access_pb2, repositories_pb2, search_pb2
from codesearch_gateway.transport.shedding import Shedding

log = logging.getLogger(__name__)

_METHODS = {
    method.name: method
    for module in (search_pb2, repositories_pb2, access_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}
_DEADLINE_SECONDS = 30
_RETRY_SECONDS = 3
_SERVICE_CONFIG = {"loadBalancingConfig": [{"round_robin": {}}], "healthCheckConfig": {"serviceName": ""}}
_OPTIONS = (
    ("grpc.service_config", json.dumps(_SERVICE_CONFIG)),
    ("grpc.max_receive_message_length", 8 * MAX_GRPC_BYTES),
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.enable_http_proxy", 0),
)


@dataclass(frozen=True, slots=True)
class Rpc:
    descriptor: MethodDescriptor
    request: type[Message]
    response: type[Message]

    @property
    def path(self) -> str:
        return f"/{self.descriptor.containing_service.full_name}/{self.descriptor.name}"


@cache
def rpc(name: str) -> Rpc:
    method = _METHODS[name]
    return Rpc(method, GetMessageClass(method.input_type), GetMessageClass(method.output_type))


class AgentClient:
    def __init__(self, settings: Settings) -> None:
        if tls := channel_credentials(settings):
            name = [("grpc.ssl_target_name_override", settings.grpc_server_name)] if settings.grpc_server_name else []
            self._channel = grpc.aio.secure_channel(settings.agent_address, tls, [*_OPTIONS, *name])
        else:
            self._channel = grpc.aio.insecure_channel(settings.agent_address, _OPTIONS)
        self._metadata = {EXPOSED_KEY: "1"} if settings.exposed_at else {}
        self._last_failure = ""
        self.shedding = Shedding()

    async def call(self, method: Rpc, request: Message, authorization: str = "") -> Any:
        """`authorization` is the caller's own credential. The agent judges it; the gateway vouches for no one."""
        send = self._channel.unary_unary(method.path, method.request.SerializeToString, method.response.FromString)
        async with self.shedding.call((method.path, authorization), is_refused_when_busy(method.path)):
            with tracer.start_as_current_span(method.path[1:], kind=SpanKind.CLIENT):
                metadata, give_up = self._metadata_for(authorization), time.monotonic() + _RETRY_SECONDS
                while True:
                    try:
                        return await send(request, timeout=_DEADLINE_SECONDS, metadata=metadata)
                    except grpc.aio.AioRpcError as error:
                        await _before_repeating(error, _DEADLINE_SECONDS, give_up)

    async def stream(self, method: Rpc, request: Message, authorization: str, seconds: int) -> AsyncGenerator[Any]:
        """Closing it cancels the call. It is tried again only until its first part has come."""
        send = self._channel.unary_stream(method.path, method.request.SerializeToString, method.response.FromString)
        give_up, has_begun = time.monotonic() + _RETRY_SECONDS, False
        with tracer.start_as_current_span(method.path[1:], kind=SpanKind.CLIENT):
            metadata = self._metadata_for(authorization)
            while True:
                call = send(request, timeout=seconds, metadata=metadata)
                try:
                    while (part := await call.read()) is not grpc.aio.EOF:
                        has_begun = True
                        yield part
                    return
                except grpc.aio.AioRpcError as error:
                    await _before_repeating(error, seconds, 0 if has_begun else give_up)
                finally:
                    call.cancel()

    async def is_ready(self) -> bool:
        try:
            answer = await health_pb2_grpc.HealthStub(self._channel).Check(health_pb2.HealthCheckRequest(), timeout=2)
        except grpc.aio.AioRpcError as error:
            # A certificate that does not fit would otherwise look like an agent that is slow to start.
            if (failure := error.details() or "") != self._last_failure:
                log.info("No agent answers: %s", failure)
            self._last_failure = failure
            return False
        return bool(answer.status == health_pb2.HealthCheckResponse.SERVING)

    async def aclose(self) -> None:
        await self._channel.close()

    def _metadata_for(self, authorization: str) -> tuple[tuple[str, str], ...]:
        credential = {"authorization": authorization} if authorization else {}
        return tuple((self._metadata | trace_headers() | credential).items())


async def _before_repeating(error: grpc.aio.AioRpcError, seconds: int, give_up: float) -> None:
    """Raises, unless the agent went away and there is time to ask another. Every command is harmless to repeat."""
    if ANSWERED_KEY in (trailers := dict(tuple(error.trailing_metadata() or ()))):
        if RETRY_AFTER_KEY in trailers:
            refusal = BusyError(error.details() or "")
            refusal.retry_in = int(trailers[RETRY_AFTER_KEY])
            raise refusal from None
        raise error_for_status(error.code().name, error.details() or "") from None
    if error.code() is grpc.StatusCode.DEADLINE_EXCEEDED:
        raise DeadlineExceededError(f"The agent did not answer in {seconds} seconds") from None
    if error.code() not in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED):
        raise error_for_status(error.code().name, error.details() or "") from None
    if time.monotonic() > give_up:
        raise UnavailableError("No agent is ready to answer; try again shortly") from None
    await asyncio.sleep(0.05)
