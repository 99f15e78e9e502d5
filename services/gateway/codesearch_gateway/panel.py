"""Serves the search panel, which `make panel` builds from clients/panel into static/."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles

_STATIC = Path(__file__).parent / "static"

_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With no policy allowed, the browser refuses every way of turning a string into markup.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)

_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    # The page's address holds the query, which a git host has no need to see.
    "Referrer-Policy": "same-origin",
    # Revalidate by ETag, so that an upgrade shows at once.
    "Cache-Control": "no-cache",
}


def add_panel(app: FastAPI) -> None:
    """Serve the page at / and its assets under /static/."""
    files = StaticFiles(directory=_STATIC)

    def serve(name: str) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            response = await files.get_response(name, request.scope)
            response.headers.update(_HEADERS)
            return response

        return endpoint

    for file in _STATIC.iterdir():
        path = "/" if file.name == "index.html" else f"/static/{file.name}"
        app.add_route(path, serve(file.name), methods=["GET"], include_in_schema=False)
