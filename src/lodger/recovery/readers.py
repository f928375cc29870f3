"""The ways to write arguments after a tool's name. A new dialect is a row of `READERS`."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from lodger.core.messages import Json
from lodger.core.patterns import deferred
from lodger.recovery import fields
from lodger.recovery.arguments import by_position
from lodger.recovery.elements import Elements
from lodger.recovery.literals import Literals, UnreadableError
from lodger.recovery.menu import Menu
from lodger.recovery.objects import calls_in, fits

_PYTHON = deferred(r"""\(\s*+(?:\w++\s*+(?:=|:(?!\s*+[a-z]))|r?["'{)“]|\*\*|<\|"|\Z)""")
_INPUT_LABEL = deferred(r"(?:input|args|arguments)\W{0,2}:\W{0,2}?[ \t]*+\Z", re.IGNORECASE)
_FIRST_KEY = deferred(r'(?<=>)"?(\w{1,64}+)"\s*+:')
_LINE = deferred(r"[^\n]*+")
_PLAIN_KEYS = ("path", "command", "url", "query")  # fit to stand alone in a tool's own tag

Form = Literal["object", "named", "python", "elements", "lines", "narrated"]


class Head(NamedTuple):
    """A known name in a text."""

    literals: Literals
    elements: Elements
    menu: Menu
    tool: str
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.literals.text

    @property
    def is_tag(self) -> bool:
        return self.text[self.start - 1 : self.start] == "<"

    def declares(self, key: str) -> bool:
        return self.menu.takes(self.tool, [key])

    def doubts(self, args: Json | None) -> bool:
        return args is None or not fits(self.menu, self.tool, args)


class Arguments(NamedTuple):
    args: Json | None  # None: unreadable
    end: int
    closed: bool = True  # their own syntax shows that they are whole
    vague: bool = False  # they make a call only among markers


class CallReader(NamedTuple):
    form: Form
    opens: Callable[[Head, int], object]  # whether such arguments may start at a place
    read: Callable[[Head, int], Arguments | None]


def _json(head: Head, at: int) -> Arguments | None:
    args, end = head.literals.value(at)
    if not head.menu.takes(head.tool, args):
        inner = calls_in(args, head.menu)
        if any(head.menu.resolve(shape.name) and not shape.vague for shape in inner):
            return None  # the name only introduces a whole call, which is found next
    return Arguments(args, end, not head.literals.unclosed, head.doubts(args))


def _opens_torn(head: Head, at: int) -> object:
    return (key := _FIRST_KEY.match(head.text, at)) and head.declares(key[1])


def _torn(head: Head, at: int) -> Arguments | None:
    rest = head.text[at:].removeprefix('"')
    head.literals.spend(len(rest))
    mended = Literals('{"' + rest, head.literals.budget)
    try:
        args, end = mended.value(0)
    except UnreadableError:
        return Arguments(None, len(head.text), closed=False, vague=True)
    head.literals.budget = mended.budget
    return Arguments(args, end + len(head.text) - len(mended.text), not mended.unclosed)


def _opens_python(head: Head, at: int) -> object:
    return _PYTHON.match(head.text, at) and not head.text[at - 1].isspace()


def _python(head: Head, at: int) -> Arguments:
    named: Json = {}
    try:
        if head.text.startswith("(**", at):
            value, end = head.literals.value(at + 3)
            values = [value]
        else:
            values, named, end = head.literals.arguments(at)
    except UnreadableError as error:
        return Arguments(None, max(error.at, at), closed=False)
    closed = not head.literals.unclosed
    whole = len(values) == 1 and isinstance(values[0], dict)
    args = values[0] if whole else by_position(head.menu, head.tool, values)
    if args is None or args.keys() & named.keys():
        return Arguments(None, end, closed)
    args |= named
    return Arguments(args, end, closed, head.doubts(args))


def _elements(head: Head, at: int) -> Arguments | None:
    args, end, closed = head.elements.read(at, head.menu.parameters(head.tool))
    opening = head.elements.opening(at, head.declares)
    if opening and opening.plain and not head.declares(opening.tag["key"]):
        unknown_marker = f"</{opening.tag['key']}>" not in head.text[at:end]
        if unknown_marker or (args and len(args) == 1 and not closed and head.doubts(args)):
            return None
    surely_a_call = opening and head.declares(opening.tag["key"]) and "_" in head.tool
    return Arguments(args, end, closed, not surely_a_call and head.doubts(args))


def _fields(head: Head, at: int) -> Arguments:
    return Arguments(*fields.read_fields(head.literals, at, head.declares), vague=not head.is_tag)


def _opens_text(head: Head, at: int) -> bool:
    """Bare text can be the value of a tool that needs only one."""
    return head.text[at : at + 1] not in "<{[`* \n\t" and len(head.menu.required(head.tool)) <= 1


def _opens_enclosed(head: Head, at: int) -> bool:
    return _opens_text(head, at) and head.is_tag and head.text[head.end : at].strip() == ">"


def _enclosed(head: Head, at: int) -> Arguments | None:
    text, name = head.text, head.text[head.start : head.end]
    end = text.find(f"</{name}>", at)
    head.literals.spend(len(text) - at)
    args = by_position(head.menu, head.tool, [text[at:end].strip() if end > 0 else ""])
    if not args or next(iter(args)) not in _PLAIN_KEYS:
        return None
    if end < 0:
        return Arguments(None, at, closed=False, vague=True)
    if text.count(f"</{name}>", at) > text.count(f"<{name}>", end) + 1:
        return Arguments(None, len(text), closed=False)  # the value holds its own closing tag
    return Arguments(args, end)


def _opens_labelled(head: Head, at: int) -> object:
    spaced = _opens_text(head, at) and head.text[at - 1] in " \t"
    return spaced and _INPUT_LABEL.search(head.text, head.end, at)


def _labelled(head: Head, at: int) -> Arguments | None:
    end = line.end() if (line := _LINE.match(head.text, at)) else at
    head.literals.spend(end - at)
    value = fields.without_closing_markers(head.text[at:end])
    if value.count('"') == 2 and value[0] == value[-1] == '"':
        value = value[1:-1]
    if value.lower() in ("none", "null") and not head.menu.required(head.tool):
        return Arguments({}, end, closed=False, vague=True)
    args = by_position(head.menu, head.tool, [value])
    return Arguments(args, end, closed=False, vague=True) if args else None


# At each place after a name, the first reader whose arguments open there reads them.
READERS = (
    # {"KEY": "VALUE"}
    CallReader("named", lambda head, at: head.text.startswith("{", at), _json),
    # <tag>KEY": "VALUE"}, where a tag has taken the place of the brace
    CallReader("named", _opens_torn, _torn),
    # (KEY="VALUE")
    CallReader("python", _opens_python, _python),
    # <parameter=KEY>VALUE</parameter>, in any of `elements.STYLES`
    CallReader("elements", lambda head, at: head.elements.opening(at, head.declares), _elements),
    # KEY="VALUE", or KEY: VALUE
    CallReader("lines", lambda head, at: fields.opening(head.text, at, head.declares), _fields),
    # <TOOL>VALUE</TOOL>
    CallReader("lines", _opens_enclosed, _enclosed),
    # Input: VALUE
    CallReader("lines", _opens_labelled, _labelled),
)


def read_at(head: Head, at: int) -> tuple[Form, Arguments] | None:
    """The arguments that start right at `at`."""
    reader = next((reader for reader in READERS if reader.opens(head, at)), None)
    try:
        return (reader.form, read) if reader and (read := reader.read(head, at)) else None
    except UnreadableError as error:
        return "named", Arguments(None, max(error.at, at), closed=False, vague=True)
