"""Cuts text into messages that a chat app accepts. Tags close and reopen at each cut."""

import unicodedata
from collections import deque
from collections.abc import Callable

from lodger.channels.chat.markup import Span, Tags, as_typed, parse, plain, shared

# Each is a little under Telegram's limit, which leaves room for a label or an outcome.
# No other app limits the markup so tightly, so the last two serve for all.
MAX_UNITS = 3950  # of 4,096 UTF-16 units
MAX_ENTITIES = 95  # of 100
MAX_TAG_BYTES = 10_000  # of 32,768 in all; a unit of text takes five at most
FEWEST_UNITS = 16

Size = Callable[[list[Span]], int]

_FILLERS = "\u2800\u3164\u115f\u1160\uffa0\ufffc"


def messages_of(
    markdown: str, most_units: int = MAX_UNITS, size: Size | None = None
) -> list[list[Span]]:
    """Markdown that would show nothing is sent as it was written. A long one needs a thread."""
    return split(parse(markdown), most_units, size) or split(as_typed(markdown), most_units, size)


def split(
    spans: list[Span], most_units: int = MAX_UNITS, size: Size | None = None
) -> list[list[Span]]:
    """No message is blank, and nothing but blank space is left out.

    `size` counts a message as it is sent, where markup or escapes take room too.
    """
    rest, messages, units = deque(span for span in spans if span.text), [], most_units
    while rest:
        message = _take(rest, _best_cut(*_look_ahead(rest, units)))
        text = "".join(span.text for span in message)
        if size and (taken := size(message)) > most_units and units > FEWEST_UNITS:
            units = max(FEWEST_UNITS, min(units - 1, len(text) * most_units // taken))
            rest.extendleft(reversed(message))
        elif size and taken > most_units and any(span.tags for span in message):
            rest.appendleft(Span(plain(message)))  # the markup alone is too long
            units = most_units
        else:
            units = most_units
            if not is_blank(text):
                messages.append(message)
    return messages


def is_blank(text: str) -> bool:
    return all(
        unicodedata.category(char) in ("Zs", "Zl", "Zp", "Cc", "Cf", "Mn") or char in _FILLERS
        for char in text
    )


def _look_ahead(spans: deque[Span], most_units: int) -> tuple[str, str]:
    """The text that fits in one message, and the character after it."""
    pieces, units, entities, tag_bytes = [], 0, 0, 0
    opened: Tags = ()
    for text, tags in spans:
        fresh = tags[shared(opened, tags) :]
        entities += len(fresh)
        tag_bytes += sum(len(tag.encode()) + len("</blockquote>") for tag in fresh)
        room = most_units - units if entities <= MAX_ENTITIES and tag_bytes <= MAX_TAG_BYTES else 0
        encoded = text[:room].encode("utf-16-le")[: 2 * room]
        pieces.append(piece := encoded.decode("utf-16-le", "ignore"))
        if len(piece) < len(text):
            return "".join(pieces), text[len(piece)]
        units, opened = units + len(encoded) // 2, tags
    return "".join(pieces), ""


def _best_cut(text: str, following: str) -> int:
    if not following:
        return len(text)
    half = len(text) // 2
    for gap in ("\n\n", "\n", " ", "。"):
        if (at := text.rfind(gap, half)) >= 0:
            return at + len(gap)
    import regex

    # Not inside what a reader sees as one character: an accented letter, an emoji, a flag.
    *_, last = regex.finditer(r"\X", text + following)
    return int(last.start()) if last.start() > half else len(text)


def _take(spans: deque[Span], count: int) -> list[Span]:
    taken = []
    while count:
        text, tags = spans.popleft()
        taken.append(Span(text[:count], tags))
        if len(text) > count:
            spans.appendleft(Span(text[count:], tags))
        count -= len(taken[-1].text)
    return taken
