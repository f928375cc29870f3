"""Reads `examples.txt`, the worked examples that ship with lodger.

[memory action=save]                          a tool, and arguments that all below share
Remember that {text:I am left-handed}         an argument in the user's own words
Write {content~a poem} to {path:a.txt}        `~`: the words describe it, so the model writes it
How full is the disk? => {"command": "df"}    arguments that the request does not spell out
"""

import json
import re
from functools import cache
from importlib import resources

from msgspec import Struct

from lodger.core.messages import Json
from lodger.core.model import Example

_SLOT = re.compile(r"\{(\w+)([:~])([^{}]*)\}")


class Span(Struct, frozen=True):
    """Where an argument stands in a request."""

    name: str
    start: int
    end: int
    described: bool = False


class Worked(Struct, frozen=True):
    request: str
    args: Json
    spans: tuple[Span, ...] = ()


def located(example: Example) -> Worked:
    """Finds each argument of a declared example in its request, if it is there."""
    spans: list[Span] = []
    for name, value in example.args.items():
        wanted = value.strip() if isinstance(value, str) else ""
        if not re.search(r"\w", wanted):
            continue
        pattern = rf"""(?<!\w)(["'`]?){re.escape(wanted)}\1(?!\w)"""
        for match in re.finditer(pattern, example.request, re.IGNORECASE):
            if all(match.end() <= span.start or span.end <= match.start() for span in spans):
                spans.append(Span(name, *match.span()))
                break
    return Worked(example.request, example.args, tuple(spans))


@cache
def bundled() -> dict[str, list[Worked]]:
    """By `chat`, a tool's name, or `skill NAME`."""
    sections: dict[str, list[Worked]] = {}
    current: list[Worked] = []
    shared: Json = {}
    text = resources.files(__package__).joinpath("examples.txt").read_text("utf-8")
    for line in text.splitlines():
        if line.startswith("["):
            words = line.strip("[]").split()
            shared = dict(word.split("=") for word in words if "=" in word)
            current = sections.setdefault(" ".join(w for w in words if "=" not in w), [])
        elif line and not line.startswith("#"):
            current.append(_parse(line, shared))
    return sections


def _parse(line: str, shared: Json) -> Worked:
    marked, _, given = line.partition(" => ")
    request, args, spans, done = "", dict(shared), [], 0
    for match in _SLOT.finditer(marked):
        name, sign, value = match.groups()
        request += marked[done : match.start()]
        spans.append(Span(name, len(request), len(request) + len(value), sign == "~"))
        request += value
        args[name] = value[1:-1] if value[0] == value[-1] and value[0] in "\"'`" else value
        done = match.end()
    return Worked(request + marked[done:], args | json.loads(given or "{}"), tuple(spans))
