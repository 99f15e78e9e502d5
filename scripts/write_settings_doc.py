"""Writes docs/settings.md from the definitions in Settings. Run it with `make settings-doc`."""

import re
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic import SecretStr
from pydantic.fields import FieldInfo

from codesearch.settings import Settings

PAGE = Path(__file__).parents[1] / "docs" / "settings.md"

_INTRODUCTION = """\
# Settings

Each setting is an environment variable: `CODESEARCH_` and the name below. An empty variable counts as unset, a flag
of `codesearch up` wins over its variable, and a wrong value stops the start with the name and the cause. Git hosts
and access rules go in the file that `CONFIG` names: see [Git hosts](git-hosts.md) and [Access](access.md). Traces
take the standard `OTEL_*` variables ([Operations](operations.md#traces)); the terminal client's own are in [Command
line](cli.md).

`make settings-doc` writes this page from the definitions in the code.
"""
# A section runs from the setting that opens it, in the order of definition.
_SECTIONS = {
    "model": "Embedding model",
    "data": "Files",
    "host": "Addresses",
    "public_url": "Sign-in",
    "grpc_cert_file": "TLS for gRPC",
    "nats_url": "NATS and Chroma",
    "allow_local_repos": "What is indexed",
    "workers": "Indexing",
    "log_format": "Logs",
}
_DEFAULT_IN_WORDS = re.compile(r" \(default: ([^)]+)\)")


def page() -> str:
    lines = [_INTRODUCTION.rstrip()]
    for name, field in Settings.model_fields.items():
        if name in _SECTIONS:
            lines += ["", f"## {_SECTIONS[name]}", "", "| Name | Default | Meaning |", "|---|---|---|"]
        lines.append(f"| `{name.upper()}` | {_default(field)} | {_meaning(field)} |")
    return "\n".join(lines) + "\n"


def _default(field: FieldInfo) -> str:
    if words := _DEFAULT_IN_WORDS.search(field.description or ""):
        return words[1] if " " in words[1] else f"`{words[1]}`"
    if field.default in (None, ""):
        return "none"
    return f"`{str(field.default).lower() if isinstance(field.default, bool) else field.default}`"


def _meaning(field: FieldInfo) -> str:
    text = _DEFAULT_IN_WORDS.sub("", field.description or "")
    if get_origin(field.annotation) is Literal:
        return f"One of {', '.join(f'`{choice}`' for choice in get_args(field.annotation))}. {text}"
    return f"{text} A secret." if SecretStr in get_args(field.annotation) else text


if __name__ == "__main__":
    PAGE.write_text(page())
