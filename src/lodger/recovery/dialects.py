"""Finds what is shaped like a call in a text. Whether it may run is for the guards to say.

There are two structures, and no list of models:
an object that names a tool, and a tool's name followed by glue and then arguments.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from lodger.core.messages import Json
from lodger.core.patterns import deferred
from lodger.recovery import elements, fields
from lodger.recovery.arguments import by_position
from lodger.recovery.literals import ExhaustedError, Literals, UnreadableError
from lodger.recovery.markers import TOKEN, is_glue
from lodger.recovery.menu import Menu, holds_any
from lodger.recovery.objects import calls_in, fits

MAX_GLUE = 24  # tokens between a name and its arguments
GLUE_COST = 500
CALL_COST = 15_000  # in characters of budget, so that one text yields at most some 250 calls

OBJECT = r"""\{(?=\s*+(?:["'“‘][^\n"'”’]{1,64}+["'”’]|[\w-]{1,64}+)\s*+[:=])"""
_ARGUMENTS_KEY = deferred(r"""(?i)(?:arguments|args|parameters|params|input)["'”]?\s*+[:=]""")
_NAME_PAIR = deferred(
    r"""\b(?:name|tool|(?:tool|recipient)_name|function|action)["'”]?"""
    r"""\s*+[:=]>?\s*+["'“]([\w.:-]{1,80}+)"""
)
_FIRST_KEY = deferred(r"""\{\s*+["']([\w.-]++)["']\s*+:\s*+\{\s*+["'](\w++)""")
_PYTHON = deferred(r"""\(\s*+(?:\w++\s*+(?:=|:(?!\s*+[a-z]))|r?["'{)“]|\*\*|<\|"|\Z)""")
_ATTRIBUTE = deferred(r"""[\w-]{1,30}+=(?:"[^"{\n]{0,80}+"|'[^'{\n]{0,80}+')""")
_INPUT_LABEL = deferred(r"(?:input|args|arguments)\W{0,2}:\W{0,2}?[ \t]*+\Z", re.IGNORECASE)
_LINE = deferred(r"[^\n]*+")
_PLAIN_KEYS = ("path", "command", "url", "query")  # fit to stand alone in a tool's own tag
_NO_ARGUMENTS = deferred(r"""["']?(?:\s*+(?:/>|>?\s*+(?:</|<\|\w*end|\[/))|>?\s*+\Z)""")

Form = Literal["object", "named", "python", "elements", "lines"]


class Found(NamedTuple):
    name: str  # as written
    args: Json | None  # None: unreadable
    start: int
    end: int
    form: Form
    closed: bool = True  # its own syntax shows that it is whole
    vague: bool = False  # it is a call only among markers; otherwise it is data or prose


class _Head(NamedTuple):
    """A known name in the text."""

    written: str
    tool: str
    start: int
    end: int
    is_tag: bool

    def call(
        self, args: Json | None, end: int, form: Form, closed: bool = True, vague: bool = False
    ) -> Found:
        return Found(self.written, args, self.start, end, form, closed, vague)


@lru_cache(maxsize=32)
def anchors(names: str) -> re.Pattern[str]:
    return re.compile(rf"(?=[{{\w])(?:{OBJECT}|{names})")


class Finder:
    def __init__(self, text: str, menu: Menu, anywhere: bool = False) -> None:
        """With `anywhere`, calls inside other data and inside other calls are found too."""
        self.text, self.menu, self.anywhere = text, menu, anywhere
        self.literals = Literals(text)
        self.exhausted = False  # the end of the text was not searched

    def calls(self) -> Iterator[Found]:
        named = self.menu.is_named_in(self.text)
        if not named and not holds_any(self.text, "args", "argument", "param", "input"):
            return
        pattern = anchors(self.menu.pattern if named else "(?P<name>(?!))")
        at = 0
        try:
            while anchor := pattern.search(self.text, at):
                found, at = self.read(anchor)
                for call in found:
                    self.literals.spend(CALL_COST)
                    yield call
        except ExhaustedError:
            self.exhausted = True

    def read(self, anchor: re.Match[str]) -> tuple[list[Found], int]:
        """The calls that start at an anchor, and where to search on."""
        if not anchor["name"]:
            return self._object(anchor.start())
        found = self._named(anchor)
        if found is None:
            return [], anchor.end()
        return [found], anchor.end() if self.anywhere else max(found.end, anchor.end())

    def _object(self, start: int) -> tuple[list[Found], int]:
        try:
            value, end = self.literals.value(start)
        except UnreadableError as error:
            return self._broken_object(start, error.at)
        closed = not self.literals.unclosed
        # A quote right behind it means that a bracket inside a string was taken for the end.
        torn = self.text[end : end + 1] == '"' and self.text[start - 1 : start] != '"'
        found = [
            Found(name, None if torn else args, start, end, "object", closed, vague)
            for name, args, vague in calls_in(value, self.menu, self.anywhere)
        ]
        return found, start + 1 if self.anywhere else end

    def _broken_object(self, start: int, stop: int) -> tuple[list[Found], int]:
        head = self.text[start : min(stop + 200, start + 400)]
        self.literals.spend(len(head))
        pair = _NAME_PAIR.search(head)
        if pair and pair.start() <= stop - start and not self.anywhere:
            known = self.menu.resolve(pair[1]) is not None
            if known or _ARGUMENTS_KEY.search(head):
                vague = not known and '"description"' in head
                return [Found(pair[1], None, start, stop, "object", False, vague)], stop
        if (keys := _FIRST_KEY.match(head)) and not self.anywhere:
            name = self.menu.resolve(keys[1])
            if keys[1] == "arguments" or (name and self.menu.takes(name, [keys[2]])):
                return [Found(name or "", None, start, stop, "object", False)], stop
        return [], start + 1 if self.anywhere else max(stop, start + 1)

    def _named(self, anchor: re.Match[str]) -> Found | None:
        tool = self.menu.resolve(anchor["name"])
        if tool is None:
            return None
        start = anchor.start("name")
        head = _Head(anchor["name"], tool, start, anchor.end(), self.text[start - 1 : start] == "<")
        at = head.end
        for _ in range(MAX_GLUE):
            self.literals.spend(GLUE_COST)
            try:
                if found := self._arguments(head, at):
                    return found
            except UnreadableError as error:
                return head.call(None, max(error.at, at), "named", closed=False, vague=True)
            if (after := self.glue(at)) is None:
                break
            at = after
        if self.menu.required(tool) or not _NO_ARGUMENTS.match(self.text, head.end):
            return None
        return head.call({}, head.end, "elements", vague=not (head.is_tag and "_" in tool))

    def glue(self, at: int) -> int | None:
        """The end of the glue token at `at`, if there is one."""
        text = self.text
        if attribute := _ATTRIBUTE.match(text, at):
            return attribute.end()
        token = TOKEN.match(text, at)
        if token is None or (token[0] in "{;!?." and not text.startswith(".call", at)):
            return None
        if token.lastgroup == "word" and not is_glue(token[0]):
            is_id = text[at - 1] in "]>" and text.startswith(("[", "<|"), token.end())
            return token.end() if is_id else None
        return token.end()

    def _arguments(self, head: _Head, at: int) -> Found | None:
        """The call, if its arguments start right at `at`."""
        text = self.text

        def declared(key: str) -> bool:
            return self.menu.takes(head.tool, [key])

        if text.startswith("{", at):
            return self._json(head, at)
        if _PYTHON.match(text, at) and not text[at - 1].isspace():
            return self._python(head, at)
        if text.startswith("<", at) and elements.opening(text, at, declared):
            args, end, closed = elements.read_elements(self.literals, at, declared)
            vague = args is None or not fits(self.menu, head.tool, args)
            if vague and args and len(args) == 1 and not closed:
                return None  # an unknown marker, and not an argument
            return head.call(args, end, "elements", closed, vague)
        if fields.opening(text, at, declared):
            args, end, closed = fields.read_fields(self.literals, at, declared)
            return head.call(args, end, "lines", closed, vague=not head.is_tag)
        if text[at : at + 1] in "<{[`* \n\t" or len(self.menu.required(head.tool)) > 1:
            return None
        if head.is_tag and text[head.end : at].strip() == ">":
            return self._enclosed_text(head, at)
        return self._labelled_text(head, at)

    def _json(self, head: _Head, at: int) -> Found | None:
        args, end = self.literals.value(at)
        if not self.menu.takes(head.tool, args):
            inner = calls_in(args, self.menu)
            if any(self.menu.resolve(shape.name) and not shape.vague for shape in inner):
                return None  # the name only introduces a whole call, which is found next
        vague = not fits(self.menu, head.tool, args)
        return head.call(args, end, "named", not self.literals.unclosed, vague)

    def _python(self, head: _Head, at: int) -> Found:
        named: Json = {}
        try:
            if self.text.startswith("(**", at):
                value, end = self.literals.value(at + 3)
                values = [value]
            else:
                values, named, end = self.literals.arguments(at)
        except UnreadableError as error:
            return head.call(None, max(error.at, at), "python", closed=False)
        closed = not self.literals.unclosed
        whole = len(values) == 1 and isinstance(values[0], dict)
        args = values[0] if whole else by_position(self.menu, head.tool, values)
        if args is None or args.keys() & named.keys():
            return head.call(None, end, "python", closed)
        args |= named
        return head.call(args, end, "python", closed, not fits(self.menu, head.tool, args))

    def _enclosed_text(self, head: _Head, at: int) -> Found | None:
        """<TOOL>text</TOOL>"""
        end = self.text.find(f"</{head.written}>", at)
        self.literals.spend((end if end > 0 else len(self.text)) - at)
        args = by_position(self.menu, head.tool, [self.text[at:end].strip() if end > 0 else ""])
        if not args or next(iter(args)) not in _PLAIN_KEYS:
            return None
        if end < 0:
            return head.call(None, at, "lines", closed=False, vague=True)
        return head.call(args, end, "lines")

    def _labelled_text(self, head: _Head, at: int) -> Found | None:
        """`Input: text`"""
        labelled = self.text[at - 1] in " \t" and _INPUT_LABEL.search(self.text, head.end, at)
        if not labelled or not (line := _LINE.match(self.text, at)):
            return None
        self.literals.spend(len(line[0]))
        value = fields.without_closing_markers(line[0])
        if value.count('"') == 2 and value[0] == value[-1] == '"':
            value = value[1:-1]
        args = by_position(self.menu, head.tool, [value])
        return head.call(args, line.end(), "lines", closed=False, vague=True) if args else None
