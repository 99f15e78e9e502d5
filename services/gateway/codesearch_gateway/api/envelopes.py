"""What surrounds a message's payload: which message it is, and how its reply is addressed."""

from dataclasses import dataclass

from codesearch.errors import CodesearchError, InvalidArgumentError
from codesearch.limits import MAX_BODY_BYTES
from codesearch_gateway.api.commands import AGENT_COMMANDS, WEBVIEW_MESSAGES, AgentCommand, DesktopCommand
from codesearch_gateway.transport.bodies import TooLargeError
from codesearch_gateway.transport.json_mapping import Json, Reply, error_reply, read_json, well_formed

MESSAGES_PATH = "/api/v1/messages"


@dataclass(frozen=True, slots=True)
class Envelope:
    name: str
    command: AgentCommand | DesktopCommand
    payload: object
    traceparent: str | None
    _address: Json
    _payload_key: str

    def reply(self, payload: object) -> Reply:
        return Reply(self._address | {self._payload_key: payload})

    def failure(self, error: CodesearchError) -> Reply:
        return error_reply(error, self._address | {self._payload_key: self.command.empty})


async def open_envelope(body: bytes | str) -> Envelope | Reply:
    """Or the reply that says what is wrong with it."""
    try:
        if len(body) > MAX_BODY_BYTES:
            raise TooLargeError
        message = await read_json(body)
        if not isinstance(message, dict):
            raise InvalidArgumentError("A message must be a JSON object, with a type or a command")
    except CodesearchError as error:
        return unreadable(error, {})

    request_id = message.get("requestId")
    echo = {"requestId": well_formed(request_id) if isinstance(request_id, str) else request_id}
    echo = echo if isinstance(request_id, str | int | float) else {}
    is_command = message.get("type") is None and "command" in message
    name_key, payload_key = ("command", "data") if is_command else ("type", "value")
    name, known = message.get(name_key), AGENT_COMMANDS if is_command else WEBVIEW_MESSAGES
    if not (isinstance(name, str) and (command := known.get(name))):
        shown = repr(name[:100]) if isinstance(name, str) else "(not a string)"
        return unreadable(InvalidArgumentError(f"Unknown {name_key} {shown}; known are {', '.join(known)}"), echo)

    address = {name_key: name if is_command else command.reply_type, **echo}
    parent = message.get("traceparent")
    parent = parent if isinstance(parent, str) else None
    return Envelope(name, command, message.get(payload_key), parent, address, payload_key)


def unreadable(error: CodesearchError, echo: Json) -> Reply:
    return error_reply(error, {"type": "code_search_error", **echo, "value": {}})
