"""Reads arguments that are written as XML-like elements."""

import re
from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from lodger.core.messages import Json
from lodger.core.patterns import deferred
from lodger.recovery import extents
from lodger.recovery.extents import CDATA, TAG_PREFIX, Extent, Tag
from lodger.recovery.fields import without_closing_markers
from lodger.recovery.literals import Literals, UnreadableError, whole_value
from lodger.recovery.markers import is_glue, is_html
from lodger.recovery.menu import squash

TAG_COST = 4  # in characters of budget, for each tag that a value's end is weighed against

_KEY = r"[\w.-]{1,64}+"
_KINDS = r"(?:param(?:eter)?|arg(?:ument)?|field|property|input)"
_KEY_TAG = r"[^<>\s/]{0,30}?(?:key|name)[^<>\s]{0,12}>"
_VALUE_TAG = r"[^<>\s/]{0,30}?val[^<>\s]{0,12}>"


class Style(NamedTuple):
    opener: str  # a pattern with the group `key`
    closer: str
    garbled: str = "(?!)"  # a damaged opener, which counts only if its key is the tool's
    remnant: str = "(?!)"  # what shows, in any call, that a damaged opener stands there


STYLES = (
    # <parameter=KEY>, <param name="KEY">
    Style(
        rf"(?i:<[^<>\s/]{{0,30}}?\s?{_KINDS}(?:[=:]|(?:\s[^<>\n]{{0,60}}?\s|[\s_Ġ▁])?(?:name|key)=)"
        rf"[\"']?(?P<key>{_KEY})[\"']?(?:\s+value=\"(?P<value>[^\"]*+)\"\s*/|[^<>\n]{{0,80}}+)>)",
        rf"(?i:<[|｜]?(?:/|end_?)[^<>\n]{{0,30}}?{_KINDS}[|｜]?>)",
        rf"(?:<?{_KINDS}[\s=:>_\"']{{0,3}}(?:name\s?=\s?[\"']?)?|<\w{{1,20}}=)(?P<key>{_KEY})[\"']?>",
        rf"(?:<|(?<=\n))param(?:eter)?[ =]?{_KEY}(?<!parameter)(?<!parameters)(?<!params)>",
    ),
    # <arg_key>KEY</arg_key><arg_value>
    Style(
        rf"<{_KEY_TAG}\s*+(?P<key>{_KEY})\s*+(?:</[^<>\s]{{1,50}}>\s*+){{0,3}}<{_VALUE_TAG}",
        rf"</{_VALUE_TAG}",
        rf"(?:<[^<>\s]{{1,50}}[> ]\s*+){{0,2}}(?P<key>{_KEY})\s*+"
        rf"(?:(?:</[^<>\s]{{1,50}}>\s*+){{0,3}}<{_VALUE_TAG}|</{_KEY_TAG}(?=\s*+[^<\s]))",
        rf"</{_KEY_TAG}",
    ),
    # <|open|>argument key="KEY"<|sep|>
    Style(
        rf"<\|\w+\|>\s?(?:arg|param)\w*+ (?:key|name)=\"(?P<key>{_KEY})\"[^<>\n]{{0,80}}+<\|\w+\|>",
        r"<\|(?:close|end)\w*\|>(?:(?:arg|param)\w*<\|sep\|>|(?!\w+<\|sep\|>))",
    ),
)
_OPENERS = [(style, deferred(style.opener), deferred(style.garbled)) for style in STYLES]
_PLAIN = deferred(rf"<(?P<key>{_KEY})(?: type=\"\w+\")?>")  # <KEY>
_BETWEEN = deferred(
    rf"(?:\s++|{TAG_PREFIX.pattern}|</?(?:param(?:eter)?|arg(?:ument)?)>(?=\s*+<))*+"
)
_CLOSED = deferred(r"</[^<>]{1,80}>|<\|(?:close|\w*end)")
_NOT_TEXT = deferred(r"""string=["']false|type=["'](?:int|num|float|bool|array|object|null|json)""")


class Opening(NamedTuple):
    style: Style
    tag: re.Match[str]
    plain: bool = False


class Elements:
    """Reads the elements of one text. With `hasty`, a value in doubt ends where it first may."""

    def __init__(self, literals: Literals, hasty: bool = False) -> None:
        self._literals, self._text, self._hasty = literals, literals.text, hasty
        self._tags: dict[Style, list[Tag]] = {}

    def opening(self, at: int, declared: Callable[[str], bool]) -> Opening | None:
        """The argument element that opens at `at`, if one does."""
        text = self._text
        for style, opener, garbled in _OPENERS:
            if tag := opener.match(text, at):
                return Opening(style, tag)
            if (tag := garbled.match(text, at)) and declared(tag["key"]):
                return Opening(style, tag)
        tag = _PLAIN.match(text, at)
        if tag is None or not (declared(tag["key"]) or not _is_wrapper(tag["key"])):
            return None
        key = re.escape(tag["key"])
        return Opening(Style(rf"<(?P<key>{key})(?: [^<>/]{{0,80}}+)?>", f"</{key}>"), tag, True)

    def read(self, at: int, parameters: Json) -> tuple[Json | None, int, bool]:
        """The arguments from `at` on, where they end, and whether a closing tag follows them."""
        given: dict[str, list[Any]] = {}
        keys = set(map(squash, parameters))
        end = at

        def wanted(key: str) -> bool:
            return key not in given and (squash(key) in keys or not keys)

        while found := self.opening(at, lambda key: squash(key) in keys):
            key = found.tag["key"]
            if found.plain and given and all(tag.key for tag in self._after(found)):
                if squash(key) in keys:
                    return None, len(self._text), False
                break  # a marker that is never closed
            values = given.setdefault(key, [])
            if (read := self._value(found, wanted, parameters.get(key))) is None:
                return None, len(self._text), False
            values.append(read[0])
            end = read[1]
            if values[0] != values[-1] and _declared_type(parameters.get(key)) != "array":
                return None, end, True
            at = gap.end() if (gap := _BETWEEN.match(self._text, end)) else end
        args = {k: v[0] if v.count(v[0]) == len(v) else v for k, v in given.items()}
        # The tags at the end of a reply that was cut off may be those of a quoted call.
        closed = _CLOSED.match(self._text, at) and not any(
            map(extents.quotes_a_call, args.values())
        )
        return args, end, bool(closed)

    def enclosing(self, start: int, inner: tuple[int, int]) -> int | None:
        """The end of an element that opens from `start` on, and holds all of `inner`."""
        for style, opener, _ in _OPENERS:
            for tag in opener.finditer(self._text, start, inner[0]):
                self._literals.spend()
                end = extents.last_end(self._after(Opening(style, tag)))
                if end >= inner[1] and tag.groupdict().get("value") is None:
                    return end
        return None

    def _after(self, opening: Opening) -> list[Tag]:
        """The later tags of an element's style."""
        style = opening.style
        if style not in self._tags:
            self._literals.spend(len(self._text))
            self._tags[style] = extents.tags_in(
                self._literals, style.opener, style.closer, style.remnant
            )
        tags = self._tags[style]
        later = tags[bisect_left(tags, opening.tag.end(), key=lambda tag: tag.start) :]
        self._literals.spend(len(later) * TAG_COST)
        return later

    def _value(
        self, opening: Opening, wanted: Callable[[str], bool], schema: Any
    ) -> tuple[Any, int] | None:
        text, tag = self._text, opening.tag
        if (inline := tag.groupdict().get("value")) is not None:
            return inline, tag.end()

        def next_key(at: int) -> str:
            gap = _BETWEEN.match(text, at)
            following = self.opening(gap.end() if gap else at, wanted)
            return following.tag["key"] if following else ""

        later = self._after(opening)
        extent = extents.measure(text, tag, later, wanted, next_key)
        if extent is None and self._hasty:
            stop = later[0].start if later else len(text)
            extent = Extent(stop, stop, closed=False)
        if extent is None:
            return None
        written = text[tag.end() : extent.stop]
        self._literals.spend(len(written) * 4)
        closed = extent.closed or CDATA.match(written.lstrip())
        value = _trimmed(written) if closed else without_closing_markers(written)
        if _NOT_TEXT.search(tag[0]) and not _declared_type(schema):
            with suppress(UnreadableError):
                return whole_value(value), extent.end
        return value, extent.end


def _declared_type(schema: Any) -> Any:
    return schema.get("type") if isinstance(schema, dict) else None


def _is_wrapper(tag: str) -> bool:
    return (
        is_glue(tag)
        or is_html(f"<{tag}>")
        or bool(re.search(r"tool|call|sep|think", tag, re.IGNORECASE))
    )


def _trimmed(value: str) -> str:
    """Without the line breaks and padding of the layout; indentation and blank lines stay."""
    if value.endswith("[>["):
        value = TAG_PREFIX.sub("", value)
    if (bare := value.strip()).startswith("<![CDATA[") and bare.endswith("]]>"):
        return bare[9:-3].replace("]]><![CDATA[", "")
    padded = value[:1].isspace() and value[-1:] in (" ", "\t")
    if padded and "\n" not in value.strip():
        return value.strip()
    if value.startswith(("\n", "\r\n")):
        return value.partition("\n")[2].removesuffix("\n").removesuffix("\r")
    return value
