"""Finds a reply's claim to have done something that no tool did.

A true claim must never be denied, so every doubt goes to the reply.
"""

import re
from typing import NamedTuple

from lodger.core.messages import AssistantMessage, ToolCall, ToolResult, UserMessage
from lodger.core.patterns import deferred
from lodger.core.step import Shown
from lodger.core.tools import UNCHANGED_NOTE
from lodger.recovery import cues, wording
from lodger.recovery.kinds import CLAIM_HINTS, KINDS, ORDER_HINTS, DeedKind
from lodger.recovery.menu import holds_any
from lodger.recovery.scene import Scene, both_ends, outcomes

LONGEST_REPLY = 2000  # characters at each end that are read for claims

# lodger's own tools whose result says in one line what they changed.
REPORTING = frozenset(tool for kind in KINDS for tool in (kind.tool, *kind.also))
REPORTING |= {"mail", "calendar"}
# Any other tool, such as a command, a skill or an MCP tool, may have done anything.
_KNOWN_EFFECTS = REPORTING | {
    *("read_file", "list_dir", "search_files", "calculate", "find_tools", "web_fetch", "web_search")
}
_LOOKS_ONLY = frozenset({"search", "list", "recall", "get", "history", "show", "find"})
_LOOKS_ONLY |= {"unread", "read", "free"}
NO_CLAIM = deferred(
    r"(?i)\b(?:not|never|nothing|no(?! problem| worries)|cannot|unable|failed|would|could)\b"
    r"|n['’]t\b(?! forget| worry)"
)
CONDITIONAL = deferred(r"(?i)\?|\b(?:if you|once|(?:tell|give|send) me|let me know)\b")
_NEWS = deferred(r"(?i)^(?:i['’]m|i (?:am|have|live|like|love|work|prefer)|my)\b")
EARLIER = deferred(
    r"(?i)\b(?:already|earlier|before|previous\w*|yesterday|last (?:time|week)|ago|still)\b"
)
QUESTION = deferred(
    r"(?i)\?|^\W*(?:what|which|when|where|who|how|did|do|have|is|are|list|show|explain"
    r"|tell me(?! (?:at|in) \d))\b"
)
_COMPOSES = deferred(
    r"(?i)\b(?<!the )(?<!my )(?:translate|draft|compose|rewrite|rephrase|summari[sz]e|pretend"
    r"|role-?play|say|repeat|write (?:me )?an?)\b(?!\.\w)"
)
_FILLER = frozenset(
    [
        "please",
        "remember",
        "remind",
        "that",
        "this",
        "save",
        "note",
        "about",
        "the",
        "and",
        "you",
        "can",
        "could",
        "for",
        "again",
    ]
)
_CODE = deferred(r"```.*?(?:```|\Z)", re.DOTALL)
_SET_APART = deferred(r"```.*?(?:```|\Z)|^>.*?$|\"[^\"\n]*\"|“[^”\n]*”", re.DOTALL | re.MULTILINE)
# These spare an ordinary reply the patterns of every kind.
_RESULT_VERB = deferred(
    r"Scheduled|Saved:|Updated:|Forgot:|Created|Overwrote|Added|Changed|Set |Removed|Paused"
    r"|Deleted|Moved|Copied|attached to"
)
_OF_A_DEED = deferred(
    r"(?i)\b(?:i(?:['’](?:ve|ll))?|you(?:['’]ll| will)|been|memory|reminder|alarm|timer|done"
    r"|all set|ich|habe|je|j['’]ai|te|he guardado)\b|^\W*\w+(?:ed|en|ot)\b"
    r"|(?:\b(?:is|are|was)|['’]s) (?:now |all |successfully )*(?:\w+(?:ed|en)|se[n]?t)\b"
)


class Claim(NamedTuple):
    kind: DeedKind
    words: str  # as they stand in the reply


def false_claim(text: str, scene: Scene) -> Claim | None:
    text = both_ends(text, LONGEST_REPLY)
    if not holds_any(text, *CLAIM_HINTS):
        return None
    if _RESULT_VERB.search(text) and (forged := _forged_line(text, scene)):
        return forged
    wanted, start = orders(scene), scene.rules.turn_start
    done = [kind for kind in KINDS if _done_by(kind, scene, start)]
    said = [
        sentence
        for sentence in cues.sentences(_SET_APART.sub("…", text))
        if _OF_A_DEED.search(sentence) and not CONDITIONAL.search(sentence)
        # "I've removed it" is true of a cancelled reminder, whatever else the words fit.
        if not any(re.search(kind.implied, sentence) for kind in done if kind in wanted)
    ]
    for kind in dict.fromkeys([*wanted, *KINDS]):
        if kind in done:
            continue
        asked = kind in wanted
        for sentence in said:
            claim = re.search(kind.plain, sentence) or (asked and re.search(kind.implied, sentence))
            if not claim or NO_CLAIM.search(sentence[: claim.end()]):
                continue
            if not _may_be_true(kind, sentence, asked, scene):
                return Claim(kind, claim.groupdict().get("bare") or sentence)
    return None


def corrected(text: str, claim: Claim) -> tuple[str, Shown]:
    """Without the claim: as the model will see the reply again, and as the user gets it."""
    rest = re.sub(rf"{re.escape(claim.words)}[\s.,:;!]*", "", text, count=1).strip()
    remark = wording.NOT_DONE.format(claim.kind.done)
    return f"{rest}\n\n{remark}".strip(), Shown(rest, (remark,))


def orders(scene: Scene) -> list[DeedKind]:
    """The deeds that the user's message asks for in English."""
    wish = scene.wishes[0]
    return [k for k in KINDS if re.search(k.asked, wish)] if holds_any(wish, *ORDER_HINTS) else []


def is_reported(result: ToolResult) -> bool:
    """It tells of a deed, in words that the receipt gives as they are."""
    is_deed = result.acts or bool(result.files)
    return result.status == "ok" and result.name in REPORTING and is_deed


def is_attempt(call: ToolCall) -> bool:
    """The call may have been meant to change something."""
    return any(_may_do(call, kind) for kind in KINDS)


def is_settled(scene: Scene) -> bool:
    """The message asks for what an earlier turn did, word for word."""
    wanted = _content_words(scene.wishes[0])
    calls = (call for kind in orders(scene) for call in _done_by(kind, scene))
    notes = " ".join(m.note for m in scene.request.messages if isinstance(m, UserMessage))
    records = [notes, *(str(call.args) for call in calls)]
    return bool(wanted) and any(wanted <= _content_words(record) for record in records)


def composes(scene: Scene) -> bool:
    return scene.user_says(_COMPOSES)


def _forged_line(text: str, scene: Scene) -> Claim | None:
    """A line in the shape of a tool's result, which no tool gave. The user's language is moot."""
    given = [m.text for m in scene.request.messages if not isinstance(m, AssistantMessage)]
    is_recall = scene.user_says(QUESTION) and not orders(scene)
    for kind in KINDS:
        shape = re.compile(rf"(?m)^(?:(?!>)\W{{0,6}}|.*[.!。！] *)({kind.line}).*")
        for found in shape.finditer(_CODE.sub("", text)):
            line, start = found[0], found.start(1) - found.start()
            is_fresh = any(found[1] in result.text for _, result in outcomes(scene.turn))
            if (
                is_fresh
                or any(line[start:].rstrip(" .*") in each for each in given)
                or composes(scene)
            ):
                continue
            doers = _done_by(kind, scene, 0 if is_recall else scene.rules.turn_start)
            # A schedule's number can be checked; any other line may be a fair paraphrase.
            if not doers or (kind.tool == "schedule" and all(c.name == kind.tool for c in doers)):
                return Claim(kind, line[start:] if re.search(r"\w", line[:start]) else line)
    return None


def _done_by(kind: DeedKind, scene: Scene, start: int = 0) -> list[ToolCall]:
    """The calls from message `start` on that may have done it."""
    return [
        call
        for call, result in outcomes(scene.request.messages[start:])
        if result.status in ("ok", "unknown") and _may_do(call, kind)
        if call.name != "exec" or UNCHANGED_NOTE not in result.text[-300:]
    ]


def _may_do(call: ToolCall, kind: DeedKind) -> bool:
    if call.name not in (kind.tool, *kind.also):
        return call.name not in _KNOWN_EFFECTS
    return bool(call.args) and str(call.args.get("action")) not in _LOOKS_ONLY


def _may_be_true(kind: DeedKind, sentence: str, asked: bool, scene: Scene) -> bool:
    """No tool did it in this turn, but the reply may speak of an earlier one."""
    users = [m for m in scene.request.messages if isinstance(m, UserMessage)]
    earlier = _done_by(kind, scene)
    records = [" ".join(m.note for m in users), *(str(call.args) for call in earlier)]
    wanted = _content_words(scene.wishes[0])
    if is_settled(scene):
        return True
    related = any(wanted & _content_words(record) for record in records)
    # A summary hides what was done, and a look at the store may have shown it.
    unknown = bool(scene.rules.quoted) or any(m.origin == "lodger" for m in users)
    unknown |= any(
        call.name in (kind.tool, "read_file", "list_dir") and result.status == "ok"
        for call, result in outcomes(scene.turn)
    )
    if EARLIER.search(sentence):
        return not asked or bool(earlier) or related or unknown
    if asked:
        return False
    if scene.user_says(QUESTION) or composes(scene) or unknown:
        return True
    return bool(earlier) and (related or not scene.user_says(_NEWS))


def _content_words(text: str) -> set[str]:
    return set(re.findall(r"\w{3,}|\d+", text.lower())) - _FILLER
