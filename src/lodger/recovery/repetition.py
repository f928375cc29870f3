"""Sees that a text has fallen into a loop, in any language."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from lodger.core.messages import AssistantMessage, Message, UserMessage
from lodger.core.patterns import deferred

BLOCK = 50  # characters; a block that has come twice before is stale
SUSPICIOUS = 100  # stale characters in a row
CERTAIN = 1000
CERTAIN_WITHOUT_WORDS = 4000  # blank rows, zeros and drawings repeat by nature
LONGEST_TRACED = 20_000
MOST_ASKED = 1000  # a larger number in a request is a year or a port, not a count
ASKED_IN_WORDS = 100  # rounds of the user's own words, for "a hundred times" in any language

_ORDINAL = deferred(r"^ *+\d{1,4}[.)] ", re.MULTILINE)
_NUMBER = deferred(r"(?<![\d:.])\d{1,4}(?![\d:])")
_WORD = deferred(r"[^\W\d_]+")
_NOT_CONTENT = deferred(r"\\[nrt]|[\s\\]")
_SENTENCE_END = deferred(r"[.!?](?:\s|\Z)|[。！？।؟\n]")
_REST_OF_WORD = deferred(r"[a-zA-Z]{0,20}")


class Loop(NamedTuple):
    kept: str  # the text, up to the end of the loop's first round
    is_certain: bool  # it has gone on for too long to be a chorus
    is_afterthought: bool  # something else came first, and then whole sentences go round


def loop_in(text: str, messages: Sequence[Message]) -> Loop | None:
    """The loop in which `text` ends, unless the conversation calls for such repetition."""
    if len(text) < SUSPICIOUS + 2 * BLOCK:
        return None
    plain = _ORDINAL.sub("", text)
    start = len(plain)
    while start >= max(BLOCK, len(plain) - LONGEST_TRACED) and _is_stale(plain, start - BLOCK):
        start -= BLOCK
    stale = plain[start:]
    if len(stale) < SUSPICIOUS:
        return None
    first = plain.find(stale[:BLOCK])
    period = plain.find(stale[:BLOCK], first + 1) - first
    while first and plain[first - 1] == plain[first + period - 1]:
        first -= 1
    if _is_called_for(stale, len(stale) // period, messages):
        return None
    # The first round may seem to begin inside the sentence before it, if both end alike.
    stop = _SENTENCE_END.search(plain, first + max(period - 2, 0), first + 2 * period)
    end = stop.end() if stop else first + period
    is_afterthought = bool(first and stop and stop[0] != "\n" and _WORD.search(stale))
    enough = CERTAIN if _WORD.search(_NOT_CONTENT.sub("", stale)) else CERTAIN_WITHOUT_WORDS
    return Loop(_up_to(text, end), len(stale) >= enough, is_afterthought)


def _is_stale(text: str, at: int) -> bool:
    block = text[at : at + BLOCK]
    return text.find(block, text.find(block) + BLOCK, at) >= 0


def _is_called_for(stale: str, rounds: int, messages: Sequence[Message]) -> bool:
    """The user asked for that many rounds, or the model is copying what it was given."""
    users = (m for m in reversed(messages) if isinstance(m, UserMessage) and m.origin == "user")
    said = next(users, UserMessage("")).text.casefold()
    counts = [count for count in map(int, _NUMBER.findall(said)) if count <= MOST_ASKED]
    if all(word in said for word in _WORD.findall(_NOT_CONTENT.sub(" ", stale[:200].casefold()))):
        counts.append(ASKED_IN_WORDS)
    if rounds <= max(counts, default=0):
        return True
    copied = _NOT_CONTENT.sub("", stale)
    given = (m.text for m in messages if not isinstance(m, AssistantMessage))
    return bool(copied) and any(
        copied in _NOT_CONTENT.sub("", _ORDINAL.sub("", text)) for text in given
    )


def _up_to(text: str, end: int) -> str:
    """`end` counts no ordinals."""
    for ordinal in _ORDINAL.finditer(text):
        if ordinal.start() >= end:
            break
        end += len(ordinal[0])
    rest = _REST_OF_WORD.match(text, end) if text[end - 1].isalpha() else None
    return text[: rest.end() if rest else end].rstrip()
