"""Reads arguments that are written as `key="value"` attributes or as `key: value` lines."""

import re
from collections.abc import Callable

from lodger.core.messages import Json
from lodger.core.patterns import deferred
from lodger.recovery.literals import Literals

FIELD_COST = 1000  # in characters of budget

_FIELD = deferred(r"(?:--)?([A-Za-z_]\w{0,63}+)[ \t]*+([=:])[ \t]*+(?!\{)")
_GAP = deferred(r"[\s,]*+")
_UNQUOTED = {
    "=": re.compile(r"[^\s<>]++(?=[ \t]*+(?:\w+=|[\n<>]|\Z))"),
    ":": re.compile(r"[^\n]++"),
}
_CLOSING_MARKERS = deferred(r"(?:</[^<>]*+>|<\|\w++\|>|\[/\w++\])++\s*+\Z")
_CONTINUED = deferred(r"\n[ \t]++(?![\w-]++:)\S")


def opening(text: str, at: int, declared: Callable[[str], bool]) -> re.Match[str] | None:
    """Prose is full of colons, so only a parameter that the tool declares opens a field."""
    field = _FIELD.match(text, at)
    if field is None or (field[2] == ":" and text[at - 1] == "("):  # a signature
        return None
    return field if declared(field[1]) else None


def read_fields(
    literals: Literals, at: int, declared: Callable[[str], bool]
) -> tuple[Json | None, int, bool]:
    """The arguments from `at` on, where they end, and whether a tag closes after them."""
    text = literals.text
    args: Json = {}
    end = at
    while field := opening(text, at, declared):
        literals.spend(FIELD_COST)
        if text.startswith(('"', "'", "["), field.end()):
            value, end = literals.value(field.end())
        elif plain := _UNQUOTED[field[2]].match(text, field.end()):
            value, end = without_closing_markers(plain[0]), plain.end()
        else:
            return None, field.end(), False
        if _CONTINUED.match(text, end) or value in ("|", ">", "|-", ">-"):
            return None, end, False  # a block of YAML, whose extent is not certain
        args[field[1]] = value
        at = gap.end() if (gap := _GAP.match(text, end)) else end
    return args, end, text.startswith(("/>", ">", "</"), at)


def without_closing_markers(line: str) -> str:
    markers = _CLOSING_MARKERS.search(line, max(0, len(line) - 200))
    return (line[: markers.start()] if markers else line).strip()
