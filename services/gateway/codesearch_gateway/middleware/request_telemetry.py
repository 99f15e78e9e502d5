"""A span, a latency figure and a log line for each HTTP request. None holds the URL, which may carry a query."""

import logging
import time

from opentelemetry.trace import SpanKind, StatusCode
from prometheus_client import Histogram
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from codesearch.telemetry import continued_span

log = logging.getLogger(__name__)

HTTP_SECONDS = Histogram("codesearch_http_seconds", "Time to answer an HTTP request.", ["route", "status"])
_UNOBSERVED = ("/healthz", "/readyz", "/static/")


class RequestTelemetry:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"].startswith(_UNOBSERVED):
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), 500

        async def note_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        with continued_span(scope["method"], Headers(scope=scope), SpanKind.SERVER) as span:
            try:
                await self._app(scope, receive, note_status)
            finally:
                route = getattr(scope.get("route"), "path", "other")
                span.update_name(f"{scope['method']} {route}")
                span.set_attributes(
                    {"http.request.method": scope["method"], "http.route": route, "http.response.status_code": status}
                )
                if status >= 500:
                    span.set_status(StatusCode.ERROR)
                seconds = time.perf_counter() - started
                HTTP_SECONDS.labels(route, status).observe(seconds)
                fields = {"status": status, "milliseconds": round(1000 * seconds, 1)}
                log.info("%s %s", scope["method"], route, extra={"fields": fields})
