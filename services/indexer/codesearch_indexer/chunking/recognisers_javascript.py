"""Recognisers for JavaScript and TypeScript, where most functions are named by what they are bound to."""

import re

from tree_sitter import Node

from codesearch_indexer.chunking.recognisers import Form, Found, bases_of, function, row_count, text_of

_FUNCTIONS = ("arrow_function", "function_expression", "generator_function")
_TRANSPARENT = ("parenthesized_expression", "as_expression", "satisfies_expression")
_NOT_OWNERS = frozenset({"prototype", "module", "exports", "this", "window", "globalThis", "self"})
_TESTS = frozenset({"it", "test", "specify", "bench"})
_GROUPS = frozenset({"describe", "context", "suite"})
_OPTION_GROUPS = frozenset({"methods", "computed", "watch", "statics"})  # they group members and own none
_PATH = re.compile(r"[\w$#.-]+")
_MIN_CALLBACK_ROWS = 3


def binding(node: Node) -> Found | None:
    """A variable, field, property or assignment."""
    field = node.child_by_field_name
    target = text_of(field("name") or field("left") or field("key") or field("property")).strip("'\"")
    value = field("value") or field("right")
    while value and value.type in _TRANSPARENT and value.named_child_count:
        value = value.named_children[0]
    if value and value.type == "call_expression" and text_of(value.child_by_field_name("function")) == "require":
        return Found(Form.IMPORT)
    if not _PATH.fullmatch(target):
        return None
    *owners, name = [part for part in target.split(".") if part not in _NOT_OWNERS] or [""]
    found = _bound(value, name) if value else None
    if found is None:
        return Found(Form.NAMES, names=(name,))
    found.owner = ".".join(owners)
    return found


def _bound(value: Node, name: str) -> Found | None:
    if value.type == "call_expression" and row_count(value) >= _MIN_CALLBACK_ROWS:
        return _bound_call(value, name)
    if value.type in _FUNCTIONS:
        own_name = text_of(value.child_by_field_name("name"))
        body = value.child_by_field_name("body")
        return Found(Form.FUNCTION, name or own_name or "default", body=body, names=(own_name,), inside=body)
    if value.type == "class":
        own_name = text_of(value.child_by_field_name("name"))
        return Found(Form.TYPE, name or own_name or "default", bases=bases_of(value), inside=value)
    if value.type == "object" and row_count(value) > 1:
        return Found(Form.SCOPE, "" if name in _OPTION_GROUPS else name, names=(name,))
    return None


def _bound_call(call: Node, name: str) -> Found | None:
    """A wrapped function, as in debounce(() => ...), or a class made by Base.extend({...})."""
    callee, arguments = text_of(call.child_by_field_name("function")), call.child_by_field_name("arguments")
    if arguments is None or not arguments.named_child_count:
        return None
    first = arguments.named_children[0]
    base, _, method = callee.rpartition(".")
    if first.type == "object" and method == "extend" and name and _PATH.fullmatch(base):
        return Found(Form.TYPE, name, bases=(base.rpartition(".")[2],), inside=first)
    if first.type == "object" or (first.type in _FUNCTIONS and base in ("", "React", "_")):
        return _bound(first, name)
    return None


def default_export(node: Node) -> Found | None:
    value = node.child_by_field_name("value")
    if value is None:
        return Found(Form.IMPORT) if node.child_by_field_name("source") else None
    return _bound(value, "")


def function_expression(node: Node) -> Found | None:
    return function(node) if row_count(node) >= _MIN_CALLBACK_ROWS else None


def callback(node: Node) -> Found | None:
    """A call with a title and a function: a test, a group of tests, a route or an event handler."""
    arguments = node.child_by_field_name("arguments")
    if arguments is None or arguments.named_child_count < 2:
        return None
    title, *_, handler = arguments.named_children
    if title.type not in ("string", "template_string") or handler.type not in _FUNCTIONS:
        return None
    callee = node.child_by_field_name("function")
    words = text_of(callee).partition("(")[0].split(".")
    name, body = text_of(title)[1:-1], handler.child_by_field_name("body")
    if not _GROUPS.isdisjoint(words):
        return Found(Form.SCOPE, name, inside=body)
    if not _TESTS.isdisjoint(words):
        return Found(Form.FUNCTION, name, body=body, is_test=True)
    if callee is None or row_count(callee) > 1 or row_count(node) < _MIN_CALLBACK_ROWS:
        return None
    return Found(Form.FUNCTION, f"{words[-1]} {name}", body=body, inside=body)


def enum_member(node: Node) -> Found | None:
    parent = node.parent
    return Found(Form.NAMES, names=(text_of(node),)) if parent and parent.type == "enum_body" else None
