"""Finds what is shaped like a call in a text. Whether it may run is for the guards to say.

There are three structures, and no list of models: an object that names a tool; a tool's name
followed by glue and then arguments, in any of `readers.READERS`; and a sentence in brackets.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from lodger.core.messages import Json
from lodger.core.patterns import deferred
from lodger.recovery import narration
from lodger.recovery.elements import Elements
from lodger.recovery.literals import ExhaustedError, Literals, UnreadableError
from lodger.recovery.markers import TAG, TOKEN, is_glue, wrapping_before
from lodger.recovery.menu import Menu, holds_any
from lodger.recovery.objects import calls_in
from lodger.recovery.readers import Arguments, Form, Head, read_at

MAX_GLUE = 24  # tokens between a name and its arguments
GLUE_COST = 500
CALL_COST = 15_000  # in characters of budget, so that one text yields at most some 200 calls

OBJECT = r"""\{(?=\s*+(?:["'“‘][^\n"'”’]{1,64}+["'”’]|[\w-]{1,64}+)\s*+[:=])"""
_ARGUMENTS_KEY = deferred(r"""(?i)(?:arguments|args|parameters|params|input)["'”]?\s*+[:=]""")
_NAME_PAIR = deferred(
    r"""\b(?:name|tool|(?:tool|recipient)_name|function|action)["'”]?"""
    r"""\s*+[:=]>?\s*+["'“]([\w.:-]{1,80}+)"""
)
_FIRST_KEY = deferred(r"""\{\s*+["']([\w.-]++)["']\s*+:\s*+\{\s*+["'](\w++)""")
_ATTRIBUTE = deferred(r"""[\w-]{1,30}+=(?:"[^"{\n]{0,80}+"|'[^'{\n]{0,80}+')""")
_NO_ARGUMENTS = deferred(
    rf"""(?::\d{{1,4}})?["']?(?:[\s>]++|{_ATTRIBUTE.pattern}|{TAG}|(?:Action )?Input:){{0,8}}?"""
    r"(?:/>|</|<[|｜]?(?:close|[\w▁]{0,30}end)|<\w*call\|>|\[/|(?P<open>\Z))"
)
_STRING_ARGUMENT = deferred(r"""(?:\w\(|["'],)\s*+\w{1,64}+\s*+=\s*+(?=r?["'])""")


class FoundCall(NamedTuple):
    name: str  # as written
    args: Json | None  # None: unreadable
    start: int
    end: int
    form: Form
    closed: bool = True  # its own syntax shows that it is whole
    vague: bool = False  # it is a call only among markers; otherwise it is data or prose


@lru_cache(maxsize=32)
def anchors(names: str) -> re.Pattern[str]:
    return re.compile(rf"(?=[{{\[(\w])(?:{OBJECT}|(?P<narration>{narration.NARRATION})|{names})")


class Finder:
    def __init__(self, text: str, menu: Menu, anywhere: bool = False) -> None:
        """With `anywhere`, calls inside other data and inside other calls are found too."""
        self.text, self.menu, self.anywhere = text, menu, anywhere
        self.literals = Literals(text)
        self.exhausted = False  # the end of the text was not searched
        self._elements = Elements(self.literals, hasty=anywhere)

    def calls(self) -> Iterator[FoundCall]:
        named = self.menu.is_named_in(self.text)
        if not named and not holds_any(self.text, "args", "argument", "param", "input"):
            return
        pattern = anchors(self.menu.pattern if named else "(?P<name>(?!))")
        at = searched = 0
        try:
            while anchor := pattern.search(self.text, at):
                found, at = self.read(anchor)
                if found and not self.anywhere:
                    if end := self._enclosing(searched, found[0]):
                        found, at = [], end
                    searched = at
                for call in found:
                    self.literals.spend(CALL_COST)
                    yield call
        except ExhaustedError:
            self.exhausted = True

    def read(self, anchor: re.Match[str]) -> tuple[list[FoundCall], int]:
        """The calls that start at an anchor, and where to search on."""
        if anchor["name"]:
            found = self._named(anchor)
        elif anchor["narration"]:
            found = self._narrated(anchor.start())
        else:
            return self._object(anchor.start())
        if found is None:
            return [], anchor.end()
        return [found], anchor.end() if self.anywhere else max(found.end, anchor.end())

    def _enclosing(self, start: int, call: FoundCall) -> int | None:
        """The end of a value that holds `call`, and belongs to a call whose name is unknown."""
        for argument in _STRING_ARGUMENT.finditer(self.text, start, call.start + 1):
            try:
                _, end = self.literals.value(argument.end())
            except UnreadableError:
                continue
            if end > call.end:
                return end
        return self._elements.enclosing(start, (call.start, call.end))

    def _object(self, start: int) -> tuple[list[FoundCall], int]:
        try:
            value, end = self.literals.value(start)
        except UnreadableError as error:
            return self._broken_object(start, error.at)
        closed = not self.literals.unclosed
        # A quote right behind it means that a bracket inside a string was taken for the end.
        torn = self.text[end : end + 1] == '"' and self.text[start - 1 : start] != '"'
        found = [
            FoundCall(name, None if torn else args, start, end, "object", closed, vague)
            for name, args, vague in calls_in(value, self.menu, self.anywhere)
        ]
        return found, start + 1 if self.anywhere else end

    def _broken_object(self, start: int, stop: int) -> tuple[list[FoundCall], int]:
        head = self.text[start : min(stop + 200, start + 400)]
        self.literals.spend(len(head))
        pair = _NAME_PAIR.search(head)
        if pair and pair.start() <= stop - start and not self.anywhere:
            known = self.menu.resolve(pair[1]) is not None
            if known or _ARGUMENTS_KEY.search(head):
                vague = not known and '"description"' in head
                return [FoundCall(pair[1], None, start, stop, "object", False, vague)], stop
        if (keys := _FIRST_KEY.match(head)) and not self.anywhere:
            name = self.menu.resolve(keys[1])
            if keys[1] == "arguments" or (name and self.menu.takes(name, [keys[2]])):
                return [FoundCall(name or "", None, start, stop, "object", False)], stop
        return [], start + 1 if self.anywhere else max(stop, start + 1)

    def _head(self, anchor: re.Match[str]) -> Head | None:
        if (tool := self.menu.resolve(anchor["name"])) is None:
            return None
        start = anchor.start("name")
        return Head(self.literals, self._elements, self.menu, tool, start, anchor.end())

    def _named(self, anchor: re.Match[str]) -> FoundCall | None:
        if (head := self._head(anchor)) is None:
            return None
        at = head.end
        for _ in range(MAX_GLUE):
            self.literals.spend(GLUE_COST)
            if read := read_at(head, at):
                return _call(anchor["name"], head.start, *read)
            if (after := self.glue(at)) is None:
                break
            at = after
        nothing = _NO_ARGUMENTS.match(self.text, head.end)
        if self.menu.required(head.tool) or not nothing:
            return None
        vague = not (head.is_tag and "_" in head.tool)
        none = Arguments({}, head.end, closed=nothing["open"] is None, vague=vague)
        return _call(anchor["name"], head.start, "elements", none)

    def _narrated(self, start: int) -> FoundCall | None:
        self.literals.spend(GLUE_COST)
        name = re.compile(self.menu.pattern).search(self.text, start, start + narration.REACH)
        head = self._head(name) if name else None
        told = narration.read_narration(head, start) if head else None
        if name is None or told is None:
            return None
        only_markers = wrapping_before(self.text, start, name.start()).edge == start
        direct = None if told.args else self._named(name)
        if direct and (
            direct.end > told.end or (only_markers and direct.form != "lines" and told.args is None)
        ):
            return None  # it is no sentence, and is found by its name
        return _call(name["name"], start, "narrated", told)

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
        opens = token.lastgroup == "tag" and "/" not in token[0][:3]
        if opens and re.compile(self.menu.pattern).search(token[0]):
            return None  # the next call begins
        return token.end()


def _call(name: str, start: int, form: Form, read: Arguments) -> FoundCall:
    return FoundCall(name, read.args, start, read.end, form, read.closed, read.vague)
