"""The guards. A call that was written as text runs only if none of them objects."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from lodger.recovery import cues
from lodger.recovery.dialects import Found
from lodger.recovery.layout import Region
from lodger.recovery.markers import TAG, without_open_tag
from lodger.recovery.scene import Scene

CONTEXT = 400  # characters on either side of a call that are read for cues

Stance = Literal["intends", "disowns", "neutral"]
# `shown`: it is part of the answer. The others are troubles, which go to the ladder.
Objection = Literal["shown", "echo", "cut_call", "bad_call"]

_SYNTAX = re.compile(rf"{TAG}|(?:```|~~~)\w*|[*`]")
_QUOTATION_MARKS = "\"'“„«‘「『"


@dataclass(frozen=True)
class Sighting:
    """A call in its surroundings. Calls with no prose between them share those."""

    call: Found
    written: str
    stance: Stance  # of the words that lead up to it
    lead: str  # the text before it, up to its own first character
    tail: str  # the prose after it
    region: Region | None
    marked: bool  # among marker tokens
    alone: bool  # the message holds no prose
    apart: bool  # on lines of its own, at the start or the end of the message
    inline: bool  # a part of a sentence that goes on
    cut: bool  # the length limit ended the reply inside it


def stance(lead: str) -> Stance:
    """What the words before a call say of it."""
    plain = _SYNTAX.sub(" ", without_open_tag(lead[-CONTEXT:]))
    *earlier, near = cues.sentences(plain) or [""]
    if not near:
        return "neutral"
    intent = cues.last(cues.INTENT, near)
    if cues.says(cues.HYPOTHETICAL, near) or cues.last(cues.DECLINED, near) >= max(intent, 0):
        return "disowns"
    if intent >= 0:
        in_quotes = re.split(r"[:：\"“«](?=[^:：\"“«]*$)", near[:intent])
        reported = len(in_quotes) > 1 and cues.says(cues.REPORTED, in_quotes[0])
        introduced = bool(earlier) and earlier[-1].endswith(":") and _introduces(earlier[-1])
        return "disowns" if reported or introduced else "intends"
    if _introduces(near):
        return "disowns"
    before = earlier[-1] if earlier else ""
    if cues.last(cues.DECLINED, before) > cues.last(cues.INTENT, before):
        return "disowns"
    promised = cues.says(cues.INTENT, before) and not cues.says(cues.HYPOTHETICAL, before)
    return "intends" if promised else "neutral"


def _introduces(sentence: str) -> bool:
    """ "The file says:" leads into a quotation. "The file says to look elsewhere." does not."""
    finished = sentence[-1] in ".!?。" and not re.search(r"(?i)following|below|this\.", sentence)
    return not finished and cues.says(cues.REPORTED, sentence)


def asked_for(sight: Sighting, scene: Scene) -> Objection | None:
    """The user asked to see a call, or for data or code that happens to look like one."""
    if scene.user_says(cues.ASKS_TO_SEE_CALL) and sight.stance != "intends":
        return "shown"
    if sight.call.form == "python" and not sight.marked and scene.user_says(cues.ASKS_FOR_CODE):
        return None if sight.stance == "intends" else "shown"
    if scene.menu.resolve(sight.call.name) is None:
        data = not sight.marked and scene.user_says(cues.ASKS_FOR_DATA, or_just_before=True)
        data = data or (not sight.call.name and scene.user_says(cues.ASKS_TO_WRITE_DATA))
        return "shown" if data else None
    named = re.search(rf"\b{re.escape(sight.call.name)}\b", scene.wishes[0])
    return (
        "shown" if named and not sight.marked and scene.user_says(cues.ASKS_TO_WRITE_DATA) else None
    )


def fence(sight: Sighting, scene: Scene) -> Objection | None:
    """Code amid prose is an example, unless the model says that it is making the call."""
    region = sight.region
    quoted = (
        sight.lead.rstrip(" [`")[-1:] in tuple(_QUOTATION_MARKS)
        and sight.call.form != "elements"
        and not sight.marked
    )
    if (region and region.kind == "quote") or (quoted and not sight.alone):
        return "shown"
    if region is None or sight.alone or sight.stance == "intends":
        return None
    # Gemma's own marker is a fence, so it is judged as a marker is unless it is put on show.
    prose = _SYNTAX.sub("", sight.lead).rstrip()
    own = region.language in ("tool_code", "tool_call") and not sight.tail and prose[-1:] != ":"
    return None if own else "shown"


def attribution(sight: Sighting, scene: Scene) -> Objection | None:
    """What is reported, declined or merely mentioned is not the model's own act."""
    after = " ".join(cues.sentences(sight.tail[:CONTEXT])[:2])
    disowned = after and (cues.says(cues.DISOWNED, after) or cues.says(cues.DECLINED, after))
    mentioned = sight.inline and sight.stance != "intends"
    return "shown" if sight.stance == "disowns" or disowned or mentioned else None


def provenance(sight: Sighting, scene: Scene) -> Objection | None:
    """A call that stands in a tool's result or in the user's text is a quotation."""
    author = scene.provenance.author(sight.call, sight.written)
    if author is None:
        return None
    attempt = sight.alone or sight.marked or sight.stance == "intends"
    wanted = author == "user" or scene.user_says(cues.ASKS_FOR_CONTENT)
    return "echo" if attempt and not wanted else "shown"


def restrictive_mode(sight: Sighting, scene: Scene) -> Objection | None:
    """Unmarked in prose, a call needs a prelude once a tool's result is in the history."""
    if sight.marked or sight.alone or sight.stance == "intends":
        return None
    whole = sight.call.args is not None and scene.menu.resolve(sight.call.name) is not None
    if whole and not scene.restrictive and (sight.call.form == "object" or sight.apart):
        return None
    return "bad_call" if sight.apart else "shown"


def length(sight: Sighting, scene: Scene) -> Objection | None:
    return "cut_call" if sight.cut else None


def allowlist(sight: Sighting, scene: Scene) -> Objection | None:
    return None if scene.menu.resolve(sight.call.name) else "bad_call"


def legibility(sight: Sighting, scene: Scene) -> Objection | None:
    return "bad_call" if sight.call.args is None else None


GUARDS: tuple[Callable[[Sighting, Scene], Objection | None], ...] = (
    fence,
    attribution,
    asked_for,
    provenance,
    restrictive_mode,
    length,
    allowlist,
    legibility,
)


def judge(sight: Sighting, scene: Scene) -> tuple[str, Objection] | None:
    """The first guard that objects, and its objection."""
    for guard in GUARDS:
        if objection := guard(sight, scene):
            return guard.__name__, objection
    return None
