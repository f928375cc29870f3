"""Whether a call that the model wrote already stands in text that is not the model's own."""

import base64
import binascii
import html
import quopri
import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote

from lodger.core.messages import Json, Message, ToolResult, UserMessage
from lodger.core.patterns import deferred
from lodger.recovery.arguments import settle
from lodger.recovery.dialects import Finder, FoundCall
from lodger.recovery.literals import unescape
from lodger.recovery.markers import TAG, wrapping_before
from lodger.recovery.menu import Menu, squash

MAX_LAYERS = 4  # of escaping
MAX_MENTIONS = 200  # of a tool's name in one source; past it, the call counts as quoted
NEAR = 300  # characters from a name to its arguments

Author = Literal["user", "tool"]

_MARGIN = deferred(r"^[ \t]*+(?:\d++(?:[\t:|→]| {2})|[>#+*-]++|//)[ \t]?", re.MULTILINE)
_INVISIBLE = deferred("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufeff]")
_ENCODED = deferred(r"[\w+/-]{16,}+(?:(?<=[\w+/-]{16})\r?\n[\w+/-]++)*+", re.ASCII)
_HUGE_ENTITY = deferred(r"&#\d{100,}")  # html.unescape raises on one
_ESCAPE = deferred(r"[\\%&=](?:[\w#]|\r?\n)")
_SYNTAX_BEFORE = deferred(
    r"""(?:\{[^{}]{0,80}|<[^<>\n]{0,40}>?\s?|\[[A-Z_]+\]|\w["']\s?:\s?["'])\Z"""
)
_SYNTAX_AFTER = deferred(r"""\(|>|\s*+\{""")
_HEX_ESCAPE = deferred(r"\\x([0-9a-fA-F]{2})")


class QuotableText(NamedTuple):
    author: Author
    text: str
    failed: bool = False  # an error text, which may well name a tool next to its argument


def sources_of(messages: tuple[Message, ...], compacted: tuple[str, ...]) -> list[QuotableText]:
    """The user's words come first. What lodger wrote may have been copied from a tool's result."""
    sources = [QuotableText("tool", text) for text in compacted]
    for message in messages:
        if isinstance(message, ToolResult):
            failed = message.status != "ok" and not message.untrusted
            sources.append(QuotableText("tool", message.text, failed))
        elif isinstance(message, UserMessage):
            sources.append(
                QuotableText("user" if message.origin == "user" else "tool", message.content)
            )
    return sorted(sources, key=lambda source: source.author != "user")


class Provenance:
    def __init__(self, sources: list[QuotableText], menu: Menu) -> None:
        self._sources, self._menu = sources, menu
        self._readings: list[_DecodedSource] | None = None

    def author(self, call: FoundCall, written: str) -> Author | None:
        """Who wrote the call before the model did. `written` is its spelling in the reply."""
        if self._readings is None:
            self._readings = [
                _DecodedSource(source._replace(text=text), self._menu)
                for source in self._sources
                for text in _decodings(source.text, self._menu)
            ]
        written = "".join(written.split())
        meant = _meaning(call, self._menu)
        for reading in self._readings:
            # An unreadable call is often a mere marker, which any page about models may hold.
            literal = len(written) > len(call.name) and (meant or reading.source.author == "user")
            if (literal and written in reading.dense) or (meant and reading.holds(*meant)):
                return reading.source.author
        return None


class _DecodedSource:
    """One source under one decoding."""

    def __init__(self, source: QuotableText, menu: Menu) -> None:
        self.source, self._menu = source, menu
        self.dense = "".join(source.text.split())
        self._calls: list[tuple[str, Json]] | None = None
        self._read: list[FoundCall] = []
        self._exhausted = False

    @cached_property
    def _squashed(self) -> str:
        return squash(self.source.text)

    def holds(self, name: str, args: Json) -> bool:
        if not self._menu.is_named_in(self.dense) and name not in self.dense:
            return False
        texts = _telling_texts(self._menu, name, args)
        present = [text in self._squashed for text in texts.values()]
        if present and not any(present):
            return False
        required = self._menu.required(name)
        if any(other == name and _alike(args, given, required) for other, given in self._parsed()):
            return True
        if not all(present) or self._exhausted:
            return all(present)
        return bool(texts) and self._spells(name, texts)

    def _parsed(self) -> list[tuple[str, Json]]:
        if self._calls is None:
            text = self.source.text
            finder = Finder(text, self._menu, anywhere=True)
            # "Use exec with command: ls" is how a user asks for a call, and not a call.
            found = [
                call
                for call in finder.calls()
                if self.source.author == "tool" or not call.vague or _is_labelled(text, call)
            ]
            self._read = [call for call in found if self._is_sound(call)]
            unsure = [call for call in found if call.form == "elements" or not call.closed]
            found += [_cut_at(end, call) for call in unsure for end in ("\n", "</")]
            self._calls = [meant for call in found if (meant := _meaning(call, self._menu))]
            self._exhausted = finder.exhausted
        return self._calls

    def _is_sound(self, call: FoundCall) -> bool:
        meant = _meaning(call, self._menu)
        return bool(meant and meant[1] and call.closed and self._menu.takes(*meant))

    def _is_broken_call(self, mention: re.Match[str]) -> bool:
        """The name stands amid a call's syntax, and no call could be read there."""
        text, at = self.source.text, mention.start()
        before = _SYNTAX_BEFORE.search(text, max(0, at - 90), at)
        if not before and not _SYNTAX_AFTER.match(text, mention.end()):
            return False
        return not any(call.start <= at < call.end for call in self._read)

    def _spells(self, name: str, texts: dict[str, str]) -> bool:
        """In a broken call, or in a notation that no parser knows: each value is near the name."""
        text = self.source.text
        reach = NEAR + 2 * sum(map(len, texts.values()))
        spelled = r"[\W_]?".join(map(re.escape, re.split(r"[_-]", name)))
        mentions = list(
            islice(re.finditer(rf"(?i)(?<![a-z]){spelled}(?![a-z])", text), MAX_MENTIONS)
        )
        for mention in mentions:
            window = text[max(0, mention.start() - reach) : mention.end() + reach]
            if self._is_broken_call(mention) and all(v in squash(window) for v in texts.values()):
                return True
            if self.source.author == "user":
                continue  # who may well name a tool and its argument, to ask for the call
            if all(_is_field(window, key, value) for key, value in texts.items()):
                return True
            after = text[mention.end() : mention.end() + reach]
            listed = not self.source.failed and re.match(r"\s*[:,|(\"'>=\[]", after)
            if listed and _words(after).startswith("".join(texts.values())):
                return True
        return len(mentions) == MAX_MENTIONS


def _telling_texts(menu: Menu, name: str, args: Json) -> dict[str, str]:
    """The texts that tell one call from another: the required ones, unless those are mere verbs."""
    texts = {k: squash(v) for k, v in args.items() if isinstance(v, str) and squash(v)}
    required = {k: v for k, v in texts.items() if k in menu.required(name)}
    return required if required.keys() - {"action"} else texts


def _cut_at(end: str, call: FoundCall) -> FoundCall:
    """A value whose closing tag is missing may have swallowed the text that follows the call."""
    args = (call.args or {}).items()
    cut = {key: value.partition(end)[0] if isinstance(value, str) else value for key, value in args}
    return call._replace(args=call.args and cut)


def _is_labelled(text: str, call: FoundCall) -> bool:
    before = text[max(0, call.start - 20) : call.start]
    if re.search(r"(?i)(?:name|tool|function|action)\W{0,2}[:=]\W{0,3}\Z", before):
        return True
    wrapping = wrapping_before(text, 0, call.start)
    return wrapping.explicit and bool(re.search(r"[<\[]", text[wrapping.edge : call.start]))


def _is_field(window: str, key: str, value: str) -> bool:
    fields = re.finditer(rf"(?i){re.escape(key)}(?:(?=<)|[^\w\n]{{0,3}}?[:=>|]|\s*[\"'])", window)
    return any(_words(window[field.end() :]).startswith(value) for field in islice(fields, 20))


def _words(text: str) -> str:
    return squash(re.sub(r"^(?:[^\w<]++|" + TAG + ")*+", "", text))


def _meaning(call: FoundCall, menu: Menu) -> tuple[str, Json] | None:
    if call.args is None:
        return None
    name = menu.resolve(call.name)
    return settle(menu, name, call.args) if name else (call.name, call.args)


def _alike(mine: Json, theirs: Json, required: list[str]) -> bool:
    """Adding or dropping an optional argument does not make a call one's own."""
    shared = mine.keys() & theirs.keys()
    if (mine and not shared) or any(key in mine and key not in shared for key in required):
        return False
    return all(_plain(mine[key]) == _plain(theirs[key]) for key in shared)


def _plain(value: Any) -> str:
    return squash(str(value)) or str(value).strip()


def _decodings(text: str, menu: Menu) -> Iterator[str]:
    """The text, and what a model would read in it through escapes, margins and encodings."""
    yield text
    if decoded := "\n".join(filter(None, map(_decoded_run, _ENCODED.findall(text)))):
        yield decoded
    if text.isascii() and not _ESCAPE.search(text) and not menu.is_named_in(text):
        return
    if re.search(r"=(?:22|3D|7B|\r?\n)", text):
        yield quopri.decodestring(text.encode(errors="replace")).decode(errors="replace")
    for _ in range(MAX_LAYERS):
        plainer = _MARGIN.sub("", text)
        if not plainer.isascii():
            plainer = unicodedata.normalize("NFKC", _INVISIBLE.sub("", plainer))
        plainer = unquote(html.unescape(_HUGE_ENTITY.sub("", plainer)))
        if plainer == text:
            plainer = unescape(_HEX_ESCAPE.sub(r"\\u00\1", text))
        if plainer == text:
            return
        yield (text := plainer)


def _decoded_run(run: str) -> str:
    run = "".join(run.split())
    try:
        if re.fullmatch(r"[0-9a-fA-F]+", run):
            return bytes.fromhex(run).decode()
        return base64.urlsafe_b64decode(run + "==").decode()
    except (binascii.Error, ValueError):
        return ""
