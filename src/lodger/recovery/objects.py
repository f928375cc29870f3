"""Tells which parsed JSON values are calls, whatever their keys are called."""

import re
from typing import Any, NamedTuple

from lodger.core.messages import Json
from lodger.core.patterns import deferred
from lodger.recovery.arguments import ARGUMENT_KEYS, by_position, parse_arguments
from lodger.recovery.menu import LONGEST_NAME, Menu, squash

NAME_KEYS = frozenset(
    [
        "name",
        "tool",
        "toolname",
        "function",
        "functionname",
        "func",
        "fn",
        "action",
        "recipient",
        "recipientname",
        "skill",
        "skillname",
        "method",
        "call",
        "apiname",
        "command",
        "type",
    ]
)
_VAGUE_NAME_KEYS = frozenset({"method", "command", "type"})  # only if they name a known tool
_BOOKKEEPING = frozenset({"id", "type", "index", "callid", "toolcallid", "thought", "reasoning"})
_WRAPPER_KEY = deferred(r"tool|call|function|action|invo|^commands?$|^content$")


class Shape(NamedTuple):
    name: str  # as written
    args: Json | None  # None: unreadable
    vague: bool = False  # plain data could look the same


def calls_in(value: Any, menu: Menu, anywhere: bool = False) -> list[Shape]:
    """The calls that `value` is or wraps. With `anywhere`, also those buried in other data."""
    if isinstance(value, list):
        return [call for item in value for call in calls_in(item, menu, anywhere)]
    if not isinstance(value, dict):
        return []
    own = _named_call(value, menu)
    calls = [own] if own else _keyed_calls(value, menu)
    if calls and not anywhere:
        return calls
    inner = [item for key, item in value.items() if anywhere or _WRAPPER_KEY.search(squash(key))]
    return calls + calls_in(inner, menu, anywhere)


def _named_call(value: Json, menu: Menu) -> Shape | None:
    """{"name": TOOL, "arguments": {...}}, or the same with the arguments beside the name."""
    named = {
        key: item
        for key, item in value.items()
        if isinstance(item, str) and 0 < len(item) <= LONGEST_NAME and squash(key) in NAME_KEYS
    }
    known = sorted((key for key in named if menu.resolve(named[key])), key=lambda k: k == "name")
    known.sort(key=lambda key: menu.resolve(named[key]) in menu.skills)
    name_key = next(iter(known or [k for k in named if squash(k) not in _VAGUE_NAME_KEYS]), None)
    if name_key is None:
        return None
    written = named[name_key]
    name = menu.resolve(written)
    rest = {key: item for key, item in value.items() if key != name_key}
    flat = {
        key: item
        for key, item in rest.items()
        if squash(key) not in _BOOKKEEPING
        or (name and menu.takes(name, [key]) and item != "function")
    }
    args_key = next((key for key in rest if squash(key) in ARGUMENT_KEYS), None)
    if name and (args_key is None or (len(flat) > 1 and menu.takes(name, flat))):
        fits = menu.takes(name, flat) and bool(flat or not menu.required(name))
        return Shape(written, flat, vague=not fits or (not flat and name_key == "name"))
    if args_key is None or _is_schema(rest[args_key]):
        return None
    args = _arguments(rest[args_key], menu, name)
    data = name is None and (len(flat) > 1 or args is None or not re.fullmatch(r"\S+", written))
    return Shape(written, args, vague=data)


def _keyed_calls(value: Json, menu: Menu) -> list[Shape]:
    """{TOOL: {...}}"""
    calls = []
    for key, item in value.items():
        name = menu.resolve(key) if isinstance(item, dict) else None
        if name is None:
            return []
        calls.append(Shape(key, item, vague=not fits(menu, name, item)))
    return calls


def fits(menu: Menu, name: str, args: Json) -> bool:
    """Whether these look like the tool's arguments, and not like data under a familiar word."""
    if "_" in name or not args:
        return bool(args) or not menu.required(name)
    return menu.takes(name, args) or any(squash(key) in ARGUMENT_KEYS for key in args)


def _is_schema(value: Any) -> bool:
    if not isinstance(value, dict) or not isinstance(value.get("properties"), dict):
        return False
    return all(isinstance(item, dict) for item in value["properties"].values())


def _arguments(value: Any, menu: Menu, name: str | None) -> Json | None:
    if isinstance(value, dict) or value is None:
        return value or {}
    if isinstance(value, str) and (not value.strip() or value.lstrip()[0] in '{"'):
        return parse_arguments(value)
    values = value if isinstance(value, list) else [value]
    if len(values) == 1 and isinstance(values[0], dict):
        return values[0]
    if name is None:
        return {"args": value} if isinstance(value, str) else None
    return by_position(menu, name, values)
