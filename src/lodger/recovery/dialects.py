"""Finds what is shaped like a call in a text. Whether it may run is for the guards to say.

There are two structures, and no list of models:
an object that names a tool, and a tool's name followed by glue and then arguments.
"""

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Literal, NamedTuple

from lodger.core.messages import Json
from lodger.recovery import elements
from lodger.recovery.arguments import by_position
from lodger.recovery.literals import ExhaustedError, Literals, UnreadableError
from lodger.recovery.markers import TOKEN, is_glue
from lodger.recovery.menu import Menu, holds_any
from lodger.recovery.objects import calls_in, fits

MAX_GLUE = 24  # tokens between a name and its arguments
CALL_COST = 15_000  # in characters of budget, so that one text yields at most about 200 calls

OBJECT = r"""\{(?=\s*+(?:["'“‘][^\n"'”’]{1,64}+["'”’]|[\w-]{1,64}+)\s*+[:=])"""
_ARGUMENTS_KEY = r"""(?:arguments|args|parameters|params|input)["'”]?\s*+[:=]"""
_NAME_PAIR = r"""\b(?:name|tool|(?:tool|recipient)_name|function|action)["'”]?\s*+[:=]>?\s*+["'“]([\w.:-]{1,80}+)"""
_HINT = re.compile(_ARGUMENTS_KEY, re.IGNORECASE)
_BROKEN = re.compile(_NAME_PAIR)
_FIRST_KEY = re.compile(r"""\{\s*+["']([\w.-]++)["']\s*+:\s*+\{\s*+["'](\w++)""")
_PYTHON = re.compile(r"""\(\s*+(?:\w++\s*+[=:]|r?["'{)“]|\*\*|<\|"|\Z)""")
_PAIR = re.compile(r"(?:--)?([A-Za-z_]\w{0,63}+)[ \t]*+([=:])[ \t]*+")
_PAIR_GAP = re.compile(r"[\s,]*+")
_ATTRIBUTE = re.compile(r"""[\w-]{1,30}+=(?:"[^"{\n]{0,80}+"|'[^'{\n]{0,80}+')""")
_INPUT_LABEL = re.compile(r"(?:input|args|arguments)\W{0,2}:\W{0,2}?[ \t]*+\Z", re.IGNORECASE)
_UNQUOTED = {
    "=": re.compile(r"[^\s<>]++(?=[ \t]*+(?:\w+=|[\n<>]|\Z))"),
    ":": re.compile(r"[^\n]++"),
}
_CONTINUED = re.compile(r"\n[ \t]++(?![\w-]++:)\S")
_NO_ARGUMENTS = re.compile(r"""["']?(?:\s*+(?:/>|>?\s*+(?:</|<\|\w*end|\[/))|>?\s*+\Z)""")

Form = Literal["object", "named", "python", "elements", "lines"]


class Found(NamedTuple):
    name: str  # as written
    args: Json | None  # None: unreadable
    start: int
    end: int
    form: Form
    closed: bool = True  # its own syntax shows that it is whole
    vague: bool = False  # it is a call only among markers; otherwise it is data or prose


@lru_cache(maxsize=32)
def anchors(names: str) -> re.Pattern[str]:
    return re.compile(rf"(?=[{{\w])(?:{OBJECT}|{names})")


class Finder:
    def __init__(self, text: str, menu: Menu, anywhere: bool = False) -> None:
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
        return [
            Found(name, None if torn else args, start, end, "object", closed, vague)
            for name, args, vague in calls_in(value, self.menu, self.anywhere)
        ], start + 1 if self.anywhere else end

    def _broken_object(self, start: int, stop: int) -> tuple[list[Found], int]:
        head = self.text[start : min(stop + 200, start + 400)]
        self.literals.spend(len(head))
        pair = _BROKEN.search(head)
        if pair and pair.start() <= stop - start and not self.anywhere:
            known = self.menu.resolve(pair[1]) is not None
            if known or _HINT.search(head):
                vague = not known and '"description"' in head
                return [Found(pair[1], None, start, stop, "object", False, vague)], stop
        if (keys := _FIRST_KEY.match(head)) and not self.anywhere:
            name = self.menu.resolve(keys[1])
            if keys[1] == "arguments" or (name and self.menu.takes(name, [keys[2]])):
                return [Found(name or "", None, start, stop, "object", False)], stop
        return [], start + 1 if self.anywhere else max(stop, start + 1)

    def _named(self, anchor: re.Match[str]) -> Found | None:
        name = self.menu.resolve(anchor["name"])
        if name is None:
            return None
        call = partial(Found, anchor["name"], start=anchor.start("name"))
        at = anchor.end()
        for _ in range(MAX_GLUE):
            self.literals.spend(300)
            try:
                if found := self._arguments(name, anchor, at):
                    return found
            except UnreadableError as error:
                return call(None, end=max(error.at, at), form="named", closed=False, vague=True)
            if (after := self.glue(at)) is None:
                break
            at = after
        if self.menu.required(name) or not _NO_ARGUMENTS.match(self.text, anchor.end()):
            return None
        own_tag = self.text[anchor.start("name") - 1] == "<" and "_" in name
        return call({}, end=anchor.end(), form="elements", vague=not own_tag)

    def glue(self, at: int) -> int | None:
        """The end of the glue token at `at`, if there is one."""
        if attribute := _ATTRIBUTE.match(self.text, at):
            return attribute.end()
        token = TOKEN.match(self.text, at)
        if (
            token is None
            or token[0] in "{;!?"
            or (token[0] == "." and not token.string.startswith(".call", at))
        ):
            return None
        if token.lastgroup == "word" and not is_glue(token[0]):
            is_id = self.text[at - 1] in "]>" and self.text.startswith(("[", "<|"), token.end())
            return token.end() if is_id else None
        return token.end()

    def _arguments(self, name: str, anchor: re.Match[str], at: int) -> Found | None:
        """The call, if its arguments start right at `at`."""
        text = self.text
        call = partial(Found, anchor["name"], start=anchor.start("name"))

        def declared(key: str) -> bool:
            return self.menu.takes(name, [key])

        if text.startswith("{", at):
            args, end = self.literals.value(at)
            if "name" not in self.menu.parameters(name) and any(
                not shape.vague
                and self.menu.resolve(shape.name)
                and not self.menu.takes(name, args)
                for shape in calls_in(args, self.menu)
            ):
                return None  # the name only introduces a whole call, which is found next
            closed = not self.literals.unclosed
            return call(
                args, end=end, form="named", closed=closed, vague=not fits(self.menu, name, args)
            )
        if _PYTHON.match(text, at) and not text[at - 1].isspace():
            return self._python(name, anchor, at)
        if text.startswith("<", at) and elements.opening(text, at, declared):
            args, end, closed = elements.read_elements(self.literals, at, declared)
            vague = args is None or not fits(self.menu, name, args)
            if vague and args and len(args) == 1 and not closed:
                return None  # an unknown marker, and not an argument
            return call(args, end=end, form="elements", closed=closed, vague=vague)
        pair = _PAIR.match(text, at)
        if pair and declared(pair[1]) and not text.startswith("{", pair.end()):
            args, end = self._lines(name, at)
            closed = text.startswith(("/>", ">", "</"), self._past_gap(end))
            own_tag = closed and text[anchor.start("name") - 1] == "<"
            return call(args, end=end, form="lines", closed=closed, vague=not own_tag)
        return self._single_text(name, anchor, at)

    def _python(self, name: str, anchor: re.Match[str], at: int) -> Found:
        call = partial(Found, anchor["name"], start=anchor.start("name"), form="python")
        try:
            if self.text.startswith("(**", at):
                value, end = self.literals.value(at + 3)
                values, named = [value], {}
            else:
                values, named, end = self.literals.arguments(at)
        except UnreadableError as error:
            return call(None, end=max(error.at, at), closed=False)
        closed = not self.literals.unclosed
        whole = len(values) == 1 and isinstance(values[0], dict)
        args = values[0] if whole else by_position(self.menu, name, values)
        if args is None or args.keys() & named.keys():
            return call(None, end=end, closed=closed)
        args |= named
        return call(args, end=end, closed=closed, vague=not fits(self.menu, name, args))

    def _lines(self, name: str, at: int) -> tuple[Json | None, int]:
        """`key="value"` attributes, or `key: value` lines."""
        args: Json = {}
        end = at
        while (pair := _PAIR.match(self.text, at)) and self.menu.takes(name, [pair[1]]):
            self.literals.spend(1000)
            if self.text.startswith(('"', "'", "["), pair.end()):
                args[pair[1]], end = self.literals.value(pair.end())
            elif plain := _UNQUOTED[pair[2]].match(self.text, pair.end()):
                value = re.sub(r"(?:</[^<>]*>|<\|\w+\|>|\[/\w+\])+$", "", plain[0][-200:].rstrip())
                args[pair[1]], end = plain[0][:-200] + value, plain.end()
            else:
                return None, pair.end()
            if _CONTINUED.match(self.text, end) or re.match(r"[|>]-?$", str(args[pair[1]])):
                return None, end
            at = self._past_gap(end)
        return args, end

    def _single_text(self, name: str, anchor: re.Match[str], at: int) -> Found | None:
        """<TOOL>text</TOOL>, or `Input: text`, for a tool that needs one argument."""
        text = self.text
        if text[at : at + 1] in "<{[`* \n\t":
            return None
        if text[anchor.end() : at].strip() == ">" and text[anchor.start("name") - 1] == "<":
            end = text.find(f"</{anchor[0]}>", at)
            self.literals.spend((end if end > 0 else len(text)) - at)
            closed, known = True, end > 0 and name in self.menu.tools
            if end < 0 and self.menu.required(name):
                return Found(anchor["name"], None, anchor.start("name"), at, "lines", False, True)
        else:
            known = text[at - 1] in " \t" and bool(_INPUT_LABEL.search(text, anchor.end(), at))
            closed = False
            end = line.end() if known and (line := _UNQUOTED[":"].match(text, at)) else at
        value = text[at:end].strip() if known else ""
        if (
            not value
            or len(self.menu.required(name)) > 1
            or (args := by_position(self.menu, name, [value])) is None
        ):
            return None
        if len(value) > 1 and value[0] == value[-1] == '"' and '"' not in value[1:-1]:
            args = dict.fromkeys(args, value[1:-1])
        vague = next(iter(args)) not in ("path", "command", "url", "query") or not closed
        return Found(anchor["name"], args, anchor.start("name"), end, "lines", closed, vague)

    def _past_gap(self, at: int) -> int:
        gap = _PAIR_GAP.match(self.text, at)
        return gap.end() if gap else at
