"""The credential that a request carries, to be passed on to the agent."""

from starlette.requests import HTTPConnection

from codesearch.errors import UnauthenticatedError


def authorization_of(connection: HTTPConnection) -> str:
    header = connection.headers.get("authorization", "")
    if not (header.isascii() and header.isprintable()):
        raise UnauthenticatedError("The Authorization header is malformed")
    return header
