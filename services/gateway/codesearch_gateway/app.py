"""The gateway's HTTP application."""

from collections.abc import Awaitable, Callable
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from codesearch.errors import CodesearchError
from codesearch.http_server import probe_routes
from codesearch.settings import Settings
from codesearch_gateway.api.account_routes import add_account_routes
from codesearch_gateway.api.exports import add_export_routes
from codesearch_gateway.api.messages import add_message_routes
from codesearch_gateway.api.rag_routes import add_rag_routes
from codesearch_gateway.api.webhooks import add_webhook_route
from codesearch_gateway.auth.sign_in import add_sign_in
from codesearch_gateway.mcp.server import add_mcp
from codesearch_gateway.mcp.sign_in import McpSignIn
from codesearch_gateway.middleware.browser_guard import BrowserGuard
from codesearch_gateway.middleware.early_refusal import EarlyRefusal
from codesearch_gateway.middleware.reply_headers import ReplyHeaders
from codesearch_gateway.middleware.request_telemetry import RequestTelemetry
from codesearch_gateway.panel import add_panel
from codesearch_gateway.transport.agent_client import AgentClient
from codesearch_gateway.transport.json_mapping import Reply, error_reply

_STATUS_NAMES = {404: "NOT_FOUND", 405: "UNIMPLEMENTED"}


def create_app(settings: Settings, agent: AgentClient, is_ready: Callable[[], Awaitable[bool]]) -> FastAPI:
    app = FastAPI(
        title="codesearch",
        version=version("codesearch"),
        # The interactive pages load scripts from a CDN, and FastAPI's own spans record URLs.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    add_message_routes(app, agent)
    add_rag_routes(app, agent)
    add_export_routes(app, agent)
    add_webhook_route(app, agent)
    add_account_routes(app, agent)
    add_sign_in(app, settings, agent)
    add_mcp(app, agent)
    add_panel(app)
    app.router.routes.extend(probe_routes(is_ready))
    # A request meets them last to first.
    app.add_middleware(McpSignIn, agent)
    app.add_middleware(BrowserGuard, settings)
    app.add_middleware(ReplyHeaders)
    app.add_middleware(RequestTelemetry)
    app.add_middleware(EarlyRefusal, agent)

    @app.exception_handler(CodesearchError)
    async def refuse(_: Request, error: CodesearchError) -> Response:
        return error_reply(error)

    @app.exception_handler(HTTPException)
    async def no_such_route(_: Request, error: HTTPException) -> Response:
        body = {"error": {"code": _STATUS_NAMES.get(error.status_code, "UNKNOWN"), "message": error.detail}}
        return Reply(body, error.status_code, error.headers)

    return app
