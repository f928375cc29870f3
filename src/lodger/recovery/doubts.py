"""Sees that a request needed a tool and got only words, whatever those words are.

A doubt is no proof. So it brings one neutral nudge and a remark that is true in any case, and the
reply keeps all of its words.
"""

import re
from typing import NamedTuple

from lodger.core.messages import AssistantMessage, ToolResult, UserMessage
from lodger.core.patterns import deferred
from lodger.core.text import is_question
from lodger.recovery import claims, cues, wording
from lodger.recovery.languages import ANY, ENGLISH, LANGUAGES, Words
from lodger.recovery.orders import (
    IS_ENGLISH,
    LONGEST_CONFIRMATION,
    LONGEST_EXCUSE,
    WITHDRAWN,
    stems,
    wants_change,
)
from lodger.recovery.scene import Scene, outcomes

SHORTEST_STATEMENT = 20  # bytes; "Sure!" before a question claims nothing

_WITH_DIGIT = deferred(r"(?<![a-z\d])[a-z]*+\d[a-z\d]*+(?:[.,]\d++)*+", re.IGNORECASE)
_MEASURE = deferred(
    r"(?<!\d)(\d++(?:[.,]\d++)?) ?(?:%|[KMGT]i?[Bo]\b|[КМГТ]Б|[GT]\b|(?i:[gmt]\w\wabyte))"
)
_OF_THIS_MACHINE = deferred(
    r"(?i)\b(?:my|this|our|the server|free|left|full|us(?:ed|age)|available|load)\b"
)


class Doubt(NamedTuple):
    remark: str  # for the receipt
    is_worth_asking: bool = True
    lasts: bool = True  # the remark holds for any other words in reply


def doubt(text: str, scene: Scene) -> Doubt | None:
    said = (m for m in scene.turn if isinstance(m, UserMessage))
    # A job's task only reads like an order, and a nudge must not lend weight to a stranger's.
    if scene.request.background or any(p.author == "stranger" for m in said for p in m.parts):
        return None
    ran, text = outcomes(scene.turn), text[: claims.LONGEST_REPLY]
    if not any(claims.is_attempt(call) for call, _ in ran) and wants_change(text, scene):
        return _unchanged(text, scene, has_looked=bool(ran))
    if measures := _invented_measures(text, scene):
        return Doubt(wording.UNSOURCED.format(", ".join(measures[:3])), not ran, False)
    if ran or "```" in text:
        return None
    return _unopened_file(text, scene) or (Doubt(wording.NO_TOOL) if _denies(text) else None)


def _unchanged(text: str, scene: Scene, has_looked: bool) -> Doubt | None:
    stated = " ".join(each for each in cues.sentences(text) if not is_question(each))
    if Words(stated).hold(ANY.did) and len(text) <= LONGEST_CONFIRMATION:
        return Doubt(wording.UNCHANGED, not claims.EARLIER.search(text))
    if is_question(text) and len(stated.encode()) < SHORTEST_STATEMENT:
        return Doubt(wording.UNCHANGED, False) if stated else None
    explains = claims.EARLIER.search(text) or (has_looked and claims.NO_CLAIM.search(text))
    needs_more = all(claims.CONDITIONAL.search(each) for each in cues.sentences(text))
    return Doubt(wording.UNCHANGED, len(text) <= LONGEST_EXCUSE and not (explains or needs_more))


def _unopened_file(text: str, scene: Scene) -> Doubt | None:
    """The message names a file that exists, and no tool ran."""
    if not scene.rules.files or scene.user_says(WITHDRAWN):
        return None
    earlier = " ".join(str(call.args) for call, _ in outcomes(scene.request.messages))
    name = next((n for n in scene.rules.files if n.rpartition("/")[2] not in earlier), "")
    if not name:  # the model may answer from what it read before
        is_brief = len(text) <= LONGEST_CONFIRMATION and not is_question(scene.wishes[0] + text)
        results = " ".join(m.text for m in scene.request.messages if isinstance(m, ToolResult))
        is_grounded = (stems(text) - stems(scene.wishes[0])) & stems(results)
        return Doubt(wording.UNCHANGED) if is_brief and not is_grounded else None
    news = _unsourced(_WITH_DIGIT.findall(text), scene)
    # It is asked again if it came empty-handed, or with a number that it can't know.
    return Doubt(wording.UNOPENED.format(name), not news or any(n[0].isdigit() for n in news))


def _invented_measures(text: str, scene: Scene) -> list[str]:
    """Sizes and shares of this machine, of which none stands in anything that the model saw."""
    if not (measures := _MEASURE.findall(text)):
        return []
    wish = Words(scene.wishes[0])
    is_ours = scene.user_says(_OF_THIS_MACHINE) if wish.hold(ENGLISH.machine) else False
    is_english = scene.user_says(IS_ENGLISH)
    if not (is_ours or (not is_english and wish.hold(ANY.machine))):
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
    if len(text) > 2 * LONGEST_EXCUSE or not Words(text).hold(ANY.cannot):
        return False
    sentences = [Words(sentence) for sentence in cues.sentences(text)[:3]]
    return any(
        words.hold(row.cannot) and words.hold(row.things, row.machine)
        for words in sentences
        for row in LANGUAGES
    )
