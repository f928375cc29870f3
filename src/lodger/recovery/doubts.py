"""Sees that a request needed a tool and got only words, whatever those words are.

A doubt is no proof. So it brings one neutral nudge and a remark that is true in any case, and the
reply keeps all of its words.
"""

import re
from typing import NamedTuple

from lodger.core.messages import AssistantMessage, ToolCall, ToolResult, UserMessage
from lodger.core.patterns import deferred
from lodger.core.text import QUESTION_MARKS
from lodger.recovery import claims, cues, wording
from lodger.recovery.languages import ENGLISH, LANGUAGES, Words
from lodger.recovery.scene import Scene, outcomes

LONGEST_ORDER = 400  # characters; a longer message holds a text to work on
LONGEST_EXCUSE = 400  # a longer reply is an answer
LONGEST_CONFIRMATION = 160
SHORTEST_STATEMENT = 20  # bytes; "Sure!" before a question claims nothing

_FILE_NAME = deferred(r"\w\.(?:txt|md|csv|log|pdf|docx|xlsx|json|conf|ini|toml|ya?ml)(?![a-z])")
_QUOTED = deferred(r'"[^"]*"|“[^”]*”|«[^»]*»|「[^」]*」|: .*|：.*', re.DOTALL)
_WITH_DIGIT = deferred(r"(?<![a-z\d])[a-z]*+\d[a-z\d]*+(?:[.,]\d++)*+", re.IGNORECASE)
_MEASURE = deferred(r"(\d++(?:[.,]\d++)?) ?(?:%|[KMGT]i?[Bo]\b|[КМГТ]Б|[GT]\b|(?i:[gmt]\w\wabyte))")
_STEM = deferred(r"[\u0e00-\U0003ffff]{2}|\b[^\W\d]{4,5}")
_WITHDRAWN = (
    r"(?i)\b(?:don['’]?t(?! forget| let)|do not(?! forget)|never ?mind|no wait|wait,? no)\b"
)
_OF_THIS_MACHINE = r"(?i)\b(?:my|this|our|the server|free|left|full|us(?:ed|age)|available)\b"


class Doubt(NamedTuple):
    remark: str  # for the receipt
    is_worth_asking: bool = True
    lasts: bool = True  # the remark holds for any other words in reply


def doubt(text: str, scene: Scene) -> Doubt | None:
    if scene.request.background:  # a job's task reads like an order, but its reply is the deed
        return None
    ran = outcomes(scene.turn)
    if not any(claims.is_attempt(call) for call, _ in ran) and _wants_change(text, scene):
        return _unchanged(text, scene, has_looked=bool(ran))
    if measures := _invented_measures(text, scene):
        return Doubt(wording.UNSOURCED.format(", ".join(measures[:3])), not ran, False)
    if ran or "```" in text:
        return None
    return _unopened_file(text, scene) or (Doubt(wording.NO_TOOL) if _denies(text) else None)


def _wants_change(text: str, scene: Scene) -> bool:
    wish = scene.wishes[0]
    if len(wish) > LONGEST_ORDER:
        return False
    is_order = bool(claims.orders(scene)) or _has_cues(text, wish) or _returns_to_deed(text, scene)
    return is_order and not (
        scene.user_says(_WITHDRAWN) or claims.composes(scene) or claims.is_settled(scene)
    )


def _has_cues(text: str, wish: str) -> bool:
    """Of one language, since a word of one is often another word in the next."""
    said, is_brief = Words(_QUOTED.sub(" ", wish)), len(text) <= LONGEST_CONFIRMATION
    reply, is_question = Words(text if is_brief else ""), _is_question(wish)
    for row in LANGUAGES:
        if said.hold(row.orders):
            return len(text) <= LONGEST_EXCUSE
        if said.hold(row.verbs):
            has_object = row is not ENGLISH and (said.hold(row.things) or _FILE_NAME.search(wish))
            if has_object and not is_question and len(text) <= LONGEST_EXCUSE:
                return True
            if reply.hold(row.did) and (has_object or not (is_question or _QUOTED.search(wish))):
                return True
    return False


def _returns_to_deed(text: str, scene: Scene) -> bool:
    """The message names a reminder or a fact of this conversation, and gets a brief answer."""
    wish = scene.wishes[0]
    if len(text) > LONGEST_CONFIRMATION or _is_question(wish) or scene.user_says(claims.QUESTION):
        return False
    asked = ""
    for message in scene.request.messages[: scene.rules.turn_start]:
        if isinstance(message, UserMessage):
            asked = message.text
        for call in message.calls if isinstance(message, AssistantMessage) else ():
            if _is_named(call, asked, wish) and _stems(text) & _stems(f"{wish} {asked}"):
                return True
    return False


def _is_named(call: ToolCall, asked: str, wish: str) -> bool:
    """By its subject and by a word of the request for it, such as "reminder" for "remind me"."""
    if call.name not in ("schedule", "memory") or not claims.is_attempt(call):
        return False
    subject, said = _stems(str(call.args.get("task") or call.args.get("text") or "")), _stems(wish)
    if call.name == "memory":
        return bool(subject) and subject < said
    return bool(subject & said) and bool(said & (_stems(asked) - subject) or re.search(r"\d", wish))


def _unchanged(text: str, scene: Scene, has_looked: bool) -> Doubt | None:
    stated = " ".join(each for each in cues.sentences(text) if not _is_question(each))
    if _is_question(text) and len(stated.encode()) < SHORTEST_STATEMENT:
        return Doubt(wording.UNCHANGED, False) if stated else None
    explains = cues.says(claims.EARLIER, text) or (has_looked and cues.says(claims.NO_CLAIM, text))
    needs_more = all(cues.says(claims.CONDITIONAL, each) for each in cues.sentences(text))
    return Doubt(wording.UNCHANGED, len(text) <= LONGEST_EXCUSE and not (explains or needs_more))


def _unopened_file(text: str, scene: Scene) -> Doubt | None:
    """The message names a file that exists, and no tool ran."""
    if not scene.rules.files or scene.user_says(_WITHDRAWN):
        return None
    earlier = " ".join(str(call.args) for call, _ in outcomes(scene.request.messages))
    name = next((n for n in scene.rules.files if n.rpartition("/")[2] not in earlier), "")
    if not name:  # the model may answer from what it read before
        is_brief = len(text) <= LONGEST_CONFIRMATION and not _is_question(scene.wishes[0] + text)
        results = " ".join(m.text for m in scene.request.messages if isinstance(m, ToolResult))
        is_grounded = (_stems(text) - _stems(scene.wishes[0])) & _stems(results)
        return Doubt(wording.UNCHANGED) if is_brief and not is_grounded else None
    news = _unsourced(_WITH_DIGIT.findall(text), scene)
    # It is asked again if it came empty-handed, or with a number that it can't know.
    return Doubt(wording.UNOPENED.format(name), not news or any(n[0].isdigit() for n in news))


def _invented_measures(text: str, scene: Scene) -> list[str]:
    """Sizes and shares of this machine, of which none stands in anything that the model saw."""
    if not re.search(r"\d", text) or not (measures := _MEASURE.findall(text)):
        return []
    wish = Words(scene.wishes[0])
    is_ours = scene.user_says(_OF_THIS_MACHINE) if wish.hold(ENGLISH.machine) else False
    is_english = scene.user_says(r"(?i)\b(?:the|is|what|how|a|of)\b")
    if not (is_ours or (not is_english and wish.hold(*(row.machine for row in LANGUAGES)))):
        return []
    # A count of blocks or bytes may have been converted.
    results = " ".join(result.text for _, result in outcomes(scene.turn) if result.status == "ok")
    is_invented = _unsourced(measures, scene) == measures and not re.search(r"\d{5}", results)
    return list(dict.fromkeys(measures)) if is_invented else []


def _unsourced(figures: list[str], scene: Scene) -> list[str]:
    given = " ".join(m.text for m in scene.request.messages if not isinstance(m, AssistantMessage))
    known = {*_WITH_DIGIT.findall(given), *re.findall(r"\d+(?:\.\d+)?", given)}
    return [figure for figure in figures if known.isdisjoint({figure, figure.replace(",", ".")})]


def _denies(text: str) -> bool:
    """One sentence says that the speaker can't, and names what the tools reach."""
    if len(text) > 2 * LONGEST_EXCUSE:
        return False
    sentences = [Words(sentence) for sentence in cues.sentences(text)[:3]]
    return any(
        words.hold(row.cannot) and words.hold(row.things, row.machine)
        for words in sentences
        for row in LANGUAGES
    )


def _is_question(text: str) -> bool:
    return any(mark in text for mark in QUESTION_MARKS)


def _stems(text: str) -> set[str]:
    return set(_STEM.findall(text[:20_000].casefold()))
