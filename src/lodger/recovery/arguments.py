"""Makes a call's arguments fit its tool, where their meaning is certain.

What is still wrong afterwards is left for the tool's validation to tell the model.
"""

import json
import re
from typing import Any

from lodger.core.messages import Json
from lodger.core.model import DISPATCH
from lodger.core.patterns import deferred
from lodger.core.text import storable
from lodger.recovery.coercion import coerced, types_of
from lodger.recovery.literals import ExhaustedError, Literals, UnreadableError
from lodger.recovery.markers import TAG
from lodger.recovery.menu import Menu, squash

ARGUMENT_KEYS = frozenset(
    [
        "arguments",
        "args",
        "parameters",
        "params",
        "input",
        "inputs",
        "actioninput",
        "toolinput",
        "toolargs",
        "toolarguments",
        "toolparameters",
        "functionargs",
        "functionarguments",
        "kwargs",
    ]
)
SYNONYMS = {
    "path": ("filepath", "filename", "file", "directory", "dir", "folder", "dirpath"),
    "command": ("cmd",),
    "content": ("contents",),
    "url": ("uri",),
    "name": ("skill", "skillname"),
    "args": ("arguments",),
}
MAX_ENCODINGS = 3
MAX_NATIVE_TOKENS = 200_000  # a proper call may carry a long list

_PADDING = deferred(rf"(?:\s++|```\w*+|[`\ufeff]|{TAG})*+")
_LEFTOVER = deferred(rf"(?:[\s`,;}}\])]++|{TAG})*+")
_MORE_DATA = deferred(r"""[{}]|\A["']|["']\s*+:|\A[\w-]++\s*+[:=]\s*+["'\d\[]""")


def parse_arguments(raw: str, cut: bool = False) -> Json | None:
    """The object in a native call's argument text. `cut`: the reply hit its length limit."""
    value: Any = raw
    for _ in range(MAX_ENCODINGS):
        if value.strip() in ("", "null", "None", "[]"):
            return None if cut else {}
        try:
            value = _only_value(storable(value), cut)
        except (UnreadableError, ExhaustedError):
            return None
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
        if not isinstance(value, str):
            break
    return value if isinstance(value, dict) else None


def _only_value(text: str, cut: bool) -> Any:
    """Servers that merge a stream badly send `{}` first, or the same object twice."""
    if re.match(r'\s*\{\s*\\"', text):
        text = f'"{text.strip()}"'
    literals = Literals(text, MAX_NATIVE_TOKENS)
    if re.match(r"\s*\(?\w+\s*=", text):
        literals = Literals(text.strip() if text.strip()[0] == "(" else f"({text})")
        _, named, end = literals.arguments(0)
        if end < len(literals.text) or cut:
            raise UnreadableError(end)
        return named
    values: list[Any] = []
    at = _end(_PADDING, text, 0)
    while at < len(text):
        value, at = literals.value(at)
        if cut and literals.unclosed:
            raise UnreadableError(at)
        values.append(value)
        at = _end(_LEFTOVER, text, at)
        if value and isinstance(value, dict) and not literals.unclosed and _is_prose(text[at:]):
            break
    filled = [value for value in values if value != {}] or values
    if not filled or any(value != filled[0] for value in filled):
        raise UnreadableError(at)
    return filled[0]


def _is_prose(rest: str) -> bool:
    """The model talked on after its arguments, and nothing in that could be more of them."""
    return _MORE_DATA.search(rest) is None


def _end(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at


def by_position(menu: Menu, name: str, values: list[Any]) -> Json | None:
    """Names positional arguments: the required parameters in their order, or the only one."""
    parameters = list(menu.parameters(name))
    required = [key for key in parameters if key in menu.required(name)]
    if name == DISPATCH or (not required and (len(parameters) == 1 or parameters[:1] == ["path"])):
        required = parameters[: 2 if name == DISPATCH else 1]
    elif len(values) > len(required) and parameters[:3] == ["path", "old", "new"]:
        required = parameters[:3]
    return dict(zip(required, values, strict=False)) if len(values) <= len(required) else None


def settle(menu: Menu, name: str, args: Json) -> tuple[str, Json]:
    """The call as a proper one would be: a skill is dispatched, and the arguments fit."""
    args = _unwrapped(menu, name, args)
    if name in menu.skills:
        return DISPATCH, {"name": name, "args": _skill_input(name, args)}
    parameters, required = menu.parameters(name), menu.required(name)
    fitted: Json = {}
    for key, value in args.items():
        meant = _meant_key(key, parameters)
        key = key if meant in args or meant in fitted else meant
        schema = parameters.get(key)
        if value is None and schema and key not in required and "null" not in types_of(schema):
            continue
        fitted[key] = coerced(value, schema, menu.schema(name), key)
    if name == DISPATCH and isinstance(fitted.get("args"), dict):
        fitted["args"] = _skill_input("", fitted["args"])
    return name, fitted


def _unwrapped(menu: Menu, name: str, args: Json) -> Json:
    """Drops a second layer, as in {"arguments": {...}} or a whole call in place of arguments."""
    for _ in range(MAX_ENCODINGS):
        rest = {k: v for k, v in args.items() if v not in (name, "function", "object")}
        if len(rest) != 1 or menu.takes(name, rest):
            break
        ((key, inner),) = rest.items()
        inner = parse_arguments(inner) if isinstance(inner, str) and "{" in inner else inner
        if squash(key) not in {*ARGUMENT_KEYS, "properties", squash(name)}:
            break
        if not isinstance(inner, dict):
            break
        args = inner
    return args


def _skill_input(skill: str, args: Json) -> str:
    given = {key: value for key, value in args.items() if value not in (None, "", {}, [], skill)}
    texts = {
        key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for key, value in given.items()
    }
    if len(texts) == 1:
        return next(iter(texts.values()))
    return "\n".join(f"{key}: {text}" for key, text in texts.items())


def _meant_key(key: str, parameters: Json) -> str:
    if key in parameters:
        return key
    word = squash(key)
    meant = [name for name in parameters if word in (squash(name), *SYNONYMS.get(name, ()))]
    return meant[0] if len(meant) == 1 else key
