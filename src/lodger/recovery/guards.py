"""The guards. A call that was written as text runs only if none of them objects."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from lodger.core.patterns import deferred
from lodger.recovery import cues
from lodger.recovery.arguments import settle
from lodger.recovery.dialects import FoundCall
from lodger.recovery.layout import Region
from lodger.recovery.markers import TAG, without_open_tag
from lodger.recovery.menu import squash
from lodger.recovery.scene import Scene, outcomes

CONTEXT = 400  # characters on either side of a call that are read for cues
SHORT_TAIL = 60  # characters; more prose after code is an explanation of it

Stance = Literal["intends", "disowns", "neutral"]
# `shown`: it is part of the answer. The others are troubles, which go to the ladder.
Refusal = Literal["echo", "cut_call", "bad_call", "unwanted_call"]
GuardObjection = Literal["shown"] | Refusal

_SYNTAX = deferred(rf"{TAG}|(?:```|~~~)\w*|[*`]")


@dataclass(frozen=True)
class CallFraming:
    """How a run of calls, with no prose between them, stands in its message."""

    stance: Stance  # of the words that lead up to it
    tail: str  # the prose after it
    marked: bool  # among marker tokens
    opens: bool  # no prose before it
    closes: bool  # no prose after it
    introduced: bool  # by a colon
    apart: bool  # on lines of its own, at the start or the end of the message
    mentioned: bool  # in the middle of a sentence, or in a list of tools
    in_quotes: bool
    glued: bool  # its marker touches the word before it, as no word in a sentence would

    @property
    def alone(self) -> bool:
        return self.opens and self.closes

    @property
    def intended(self) -> bool:
        return self.stance == "intends"


@dataclass(frozen=True)
class SightedCall:
    call: FoundCall
    written: str
    setting: CallFraming
    region: Region | None
    cut: bool  # the length limit fell inside it


def stance(lead: str) -> Stance:
    """What the words before a call say of it."""
    plain = _SYNTAX.sub(" ", without_open_tag(lead[-CONTEXT:]))
    *earlier, near = cues.sentences(plain) or [""]
    if not near:
        return "neutral"
    intent = cues.last(cues.INTENT, near)
    if cues.HYPOTHETICAL.search(near) or cues.last(cues.DECLINED, near) >= max(intent, 0):
        return "disowns"
    if intent >= 0:
        in_quotes = re.split(r"[:：\"“«](?=[^:：\"“«]*$)", near[:intent])
        reported = len(in_quotes) > 1 and cues.REPORTED.search(in_quotes[0])
        introduced = bool(earlier) and earlier[-1].endswith(":") and _introduces(earlier[-1])
        return "disowns" if reported or introduced else "intends"
    if _introduces(near):
        return "disowns"
    before = earlier[-1] if earlier else ""
    if cues.last(cues.DECLINED, before) > cues.last(cues.INTENT, before):
        return "disowns"
    promised = cues.INTENT.search(before) and not cues.HYPOTHETICAL.search(before)
    return "intends" if promised else "neutral"


def _introduces(sentence: str) -> bool:
    """A sentence like "The file says:" leads into a quotation; a finished one seldom does."""
    finished = sentence[-1] in ".!?。" and not re.search(r"(?i)following|below|this\.", sentence)
    curious = re.search(r"(?i)\b(?:see|check|find out|know) (?:what|if|whether)", sentence)
    return not finished and not curious and bool(cues.REPORTED.search(sentence))


def placement(sight: SightedCall, scene: Scene) -> GuardObjection | None:
    """A call that stands where an example would, but serves the request, is asked for again."""
    setting, region = sight.setting, sight.region
    if region is None:
        misplaced = setting.mentioned and (setting.marked or sight.call.form == "object")
    else:
        misplaced = region.is_block and len(setting.tail) <= SHORT_TAIL
    if not misplaced or setting.alone or setting.in_quotes or _is_disowned(setting):
        return None
    if not (serves_request(sight.call, scene) or (setting.glued and sight.call.args is not None)):
        return None
    would_show = fence(sight, scene) or attribution(sight, scene)
    quoted = asked_for(sight, scene) or provenance(sight, scene)
    return "bad_call" if would_show and not quoted and scene.request.offered else None


def serves_request(call: FoundCall, scene: Scene) -> bool:
    """An example's values are made up. This call has none, or one that the user gave."""
    if call.args is None or scene.menu.resolve(call.name) is None:
        return False
    if call.form == "python" and "_" not in call.name:
        return False  # as likely the language's own function
    texts = [squash(value) for value in call.args.values() if isinstance(value, str)]
    wish = squash(scene.wishes[0])
    return not any(texts) or any(len(text) > 1 and text in wish for text in texts)


def fence(sight: SightedCall, scene: Scene) -> GuardObjection | None:
    """Code amid prose is an example, unless the model says that it is making the call."""
    region, setting = sight.region, sight.setting
    if (region and region.kind == "quote") or (setting.in_quotes and not setting.alone):
        return "shown"
    if region is None or setting.alone or setting.intended:
        return None
    # Gemma's own marker is a fence, so it is judged as a marker unless it is put on show.
    is_marker = region.language in ("tool_code", "tool_call")
    return None if is_marker and setting.closes and not setting.introduced else "shown"


def attribution(sight: SightedCall, scene: Scene) -> GuardObjection | None:
    """What is reported, declined or merely mentioned is not the model's own act."""
    setting = sight.setting
    mentioned = setting.mentioned and not setting.intended
    return "shown" if _is_disowned(setting) or mentioned else None


def _is_disowned(setting: CallFraming) -> bool:
    after = " ".join(cues.sentences(setting.tail)[:2])
    if after and (cues.DISOWNED.search(after) or cues.DECLINED.search(after)):
        return True
    return setting.stance == "disowns"


def asked_for(sight: SightedCall, scene: Scene) -> GuardObjection | None:
    """The user asked to see a call, or for data or code that happens to look like one."""
    name, setting = sight.call.name, sight.setting
    if setting.intended:
        return None
    if scene.user_says(cues.ASKS_TO_SEE_CALL):
        return "shown"
    if setting.marked:
        return "shown" if not name and scene.user_says(cues.ASKS_TO_WRITE_DATA) else None
    known, named = scene.menu.resolve(name) is not None, name in scene.wishes[0]
    if sight.call.form == "python":
        wanted = (named and not known) or (
            (named or not known or "_" not in name) and scene.user_says(cues.ASKS_FOR_CODE)
        )
    elif known:
        wanted = named and scene.user_says(cues.ASKS_TO_WRITE_DATA)
    else:
        wanted = scene.user_says(cues.ASKS_FOR_DATA, or_just_before=True)
    return "shown" if wanted else None


def provenance(sight: SightedCall, scene: Scene) -> GuardObjection | None:
    """A call that stands in a tool's result or in the user's text is a quotation."""
    author, setting = scene.provenance.author(sight.call, sight.written), sight.setting
    if author is None:
        return None
    attempt = setting.alone or setting.marked or setting.intended
    wanted = author == "user" or scene.user_says(cues.ASKS_FOR_CONTENT)
    return "echo" if attempt and not wanted else "shown"


def report(sight: SightedCall, scene: Scene) -> GuardObjection | None:
    """A sentence about a call that has run in this turn tells of it, and asks for no other."""
    call = sight.call
    if call.form != "narrated" or (name := scene.menu.resolve(call.name)) is None:
        return None
    name, args = settle(scene.menu, name, call.args or {})
    made = (each for each, _ in outcomes(scene.turn) if each.name == name)
    if not any(all(each.args.get(key) == args[key] for key in args) for each in made):
        return None
    return "unwanted_call" if sight.setting.alone else "shown"


def restrictive_mode(sight: SightedCall, scene: Scene) -> GuardObjection | None:
    """Unmarked in prose, a call needs a prelude once a tool's result is in the history."""
    call, setting = sight.call, sight.setting
    if setting.marked or setting.alone or setting.intended:
        return None
    whole = call.args is not None and scene.menu.resolve(call.name) is not None
    if whole and not scene.restrictive and (call.form == "object" or setting.apart):
        return None
    return "bad_call" if setting.apart else "shown"


def length(sight: SightedCall, scene: Scene) -> GuardObjection | None:
    return "cut_call" if sight.cut else None


def allowlist(sight: SightedCall, scene: Scene) -> GuardObjection | None:
    return None if scene.menu.resolve(sight.call.name) else "bad_call"


def legibility(sight: SightedCall, scene: Scene) -> GuardObjection | None:
    return "bad_call" if sight.call.args is None else None


GUARDS: tuple[Callable[[SightedCall, Scene], GuardObjection | None], ...] = (
    placement,
    fence,
    attribution,
    asked_for,
    provenance,
    report,
    restrictive_mode,
    length,
    allowlist,
    legibility,
)


def judge(sight: SightedCall, scene: Scene) -> tuple[str, GuardObjection] | None:
    """The first guard that objects, and its objection."""
    for guard in GUARDS:
        if objection := guard(sight, scene):
            return guard.__name__, objection
    return None
