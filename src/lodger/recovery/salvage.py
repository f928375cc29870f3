"""Takes the calls that a model wrote as text, and puts each before the guards."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import NamedTuple

from lodger.core.messages import Json
from lodger.core.patterns import deferred
from lodger.recovery import cues, guards, wording
from lodger.recovery.arguments import settle
from lodger.recovery.dialects import Finder, FoundCall
from lodger.recovery.guards import CONTEXT, CallFraming, Refusal, SightedCall, Stance
from lodger.recovery.layout import Layout, Region
from lodger.recovery.markers import (
    CALL_MARKER,
    CALL_MARKER_WORDS,
    INVENTED_RESULT,
    Wrapping,
    wrapping_after,
    wrapping_before,
)
from lodger.recovery.menu import holds_any
from lodger.recovery.nameless import bare_arguments
from lodger.recovery.scene import Scene, outcomes

MAX_STRAYS = 50  # call markers without a readable call that are judged in one reply

_STRAY = deferred(rf"{CALL_MARKER}(?:[^<>\s]{{0,80}}+>)?")
UNKNOWN_PYTHON = deferred(r"(?:```\w*\n)?\[?([a-z_][\w.]{0,80}+)\(\s*+\w++=")
_OPENING_QUOTE = deferred(r"""(?:[\s:(]["'“„‘]|[«「『]\s?)\Z""")
_BULLET = deferred(r"^[ \t]*(?:[-*•|]|\d+[.)])[ \t]+[`*]*\Z", re.MULTILINE)
_STRING_END = deferred(r"""(?:["']|<\|"\|>|<escape>)\s*+([})])[\s})\]`]*+(?:<[^<>]*+>\s*+)*+\Z""")
_XML_NAME = deferred(r"<(?:function|tool|invoke)[ >]")
_ELEMENT = deferred(r"<([a-z][\w-]{0,30}+)[\s>]", re.IGNORECASE)
_WORD_IN_TAGS = deferred(r"<function>[^<>{(]{1,80}+</function>(?!\s*+[{<(])")
_LIST_ITEM = deferred(r"(?i)(?:\W|\d|and|or|then|also|next|first|second|third)*+")


@dataclass
class Salvage:
    calls: list[tuple[str, Json]] = field(default_factory=list)
    prose: str = ""  # before the first call that ran or was refused
    after: str = ""  # the text after the last of those calls
    trouble: Refusal | None = None  # why the first refused call was refused
    problem: str = ""  # the same, in words for the model
    rescued: bool = False  # a skill was named as a tool
    final: bool = False  # those calls stand together, at the very end
    notes: list[str] = field(default_factory=list)


class Cut(NamedTuple):
    """Where the length limit fell."""

    at_end: bool = False
    seam: int = 0  # where a continuation was joined on


WHOLE = Cut()


class _Placed(NamedTuple):
    call: FoundCall
    wrapping: Wrapping
    end: int  # of its wrapping


def salvage(text: str, found: list[FoundCall], scene: Scene, cut: Cut = WHOLE) -> Salvage:
    """`found` is what the finder saw in `text`."""
    placed = _place(text, found, scene)
    result = _judge_all(text, placed, scene, cut)
    if not result.calls and not result.trouble and (strays := _strays(text, placed, scene)):
        placed = sorted([*placed, *strays], key=lambda each: each.call.start)
        result = _judge_all(text, placed, scene, cut)
    if not result.notes and (meant := bare_arguments(text, scene)):
        # Asking for the proper call would have a deed done twice.
        done = any((call.name, call.args) in meant for call, _ in outcomes(scene.turn))
        trouble: Refusal = "unwanted_call" if done else "bad_call"
        problem = wording.problem("nameless", "", scene.menu)
        return Salvage(
            trouble=trouble, problem=problem, notes=[wording.ruling("", "nameless", trouble)]
        )
    return result


def _judge_all(text: str, placed: list[_Placed], scene: Scene, cut: Cut) -> Salvage:
    result = Salvage()
    prose: list[str] = []
    copied = done = 0
    for each, sight in zip(placed, _sightings(text, placed, cut), strict=True):
        call, edge = each.call, each.wrapping.edge
        if (result.calls or result.trouble) and INVENTED_RESULT.search(text, done, call.start):
            break
        guard, objection = guards.judge(sight, scene) or ("", None)
        result.notes.append(wording.ruling(call.name, guard, objection))
        if objection == "shown":
            continue
        prose.append(text[copied:edge])
        copied, done = max(copied, each.end), call.end
        name = scene.menu.resolve(call.name)
        if objection is None and name and call.args is not None:
            result.calls.append(settle(scene.menu, name, call.args))
            result.rescued |= name in scene.menu.skills
        elif result.trouble is None:
            result.trouble = objection
            result.problem = wording.problem(guard, call.name, scene.menu)
        if call.args is None:
            copied = len(text)  # where it ends is unknown, so the rest may be its arguments
            break
    rest = text[copied:].strip()
    result.final = not rest and not "".join(prose[1:]).strip()
    result.prose = prose[0].strip() if prose else text
    result.after = rest if prose and not INVENTED_RESULT.search(text, done) else ""
    return result


def _place(text: str, found: list[FoundCall], scene: Scene) -> list[_Placed]:
    """Each call with its wrapping. Vague ones stay only where something vouches for them."""
    placed: list[_Placed] = []
    for index, call in enumerate(found):
        if placed and placed[-1].call.start == call.start:
            placed.append(placed[-1]._replace(call=call))
            continue
        floor = min(placed[-1].call.end, call.start) if placed else 0
        later = (other.start for other in found[index:] if other.start > call.start)
        wrapping = wrapping_before(text, floor, call.start)
        if call.form == "narrated" and not call.vague:
            wrapping = wrapping._replace(marked=True)
        each = _Placed(call, wrapping, wrapping_after(text, call.end, next(later, len(text))))
        if not call.vague or _is_vouched_for(text, each, scene):
            placed.append(each)
    return placed


def _is_vouched_for(text: str, each: _Placed, scene: Scene) -> bool:
    call, edge = each.call, each.wrapping.edge
    markers = text[edge : call.start]
    if call.form == "elements" and not call.args and not _STRAY.search(text, edge, call.end + 20):
        return False
    if _BULLET.search(text, max(0, call.start - 12), call.start):
        return False
    if each.wrapping.explicit and (call.form != "object" or re.search(r"[<\[]", markers)):
        return True
    if scene.menu.resolve(call.name) is None or scene.user_says(cues.ASKS_FOR_DATA):
        return False
    # "Schedule" or "memory" is as likely a heading or a key as a tool.
    everyday_word = "_" not in call.name and not re.search(r"name\W*\Z", markers)
    if call.form in ("object", "elements", "lines") and call.args and everyday_word:
        return False
    ends = call.args is None or not text[each.end : each.end + CONTEXT].strip()
    return ends and (
        not edge or guards.stance(text[max(0, call.start - CONTEXT) : call.start]) == "intends"
    )


def _is_markup(text: str, start: int, scene: Scene) -> bool:
    """An element such as <function> that is a part of a document, or holds only a word."""
    if not _XML_NAME.match(text, start):
        return False
    if scene.user_says(cues.ASKS_FOR_MARKUP):
        return True
    names = {element[1] for element in islice(_ELEMENT.finditer(text, 0, start), MAX_STRAYS)}
    others = (name for name in names if not holds_any(name, *CALL_MARKER_WORDS, "think"))
    return bool(_WORD_IN_TAGS.match(text, start)) or any(f"</{name}>" in text for name in others)


def _strays(text: str, placed: list[_Placed], scene: Scene) -> list[_Placed]:
    """Attempts at a call that the finder could make nothing of."""
    python = None if placed or "\n\n" in text else UNKNOWN_PYTHON.match(text)
    if python and text.rstrip("]`\n").endswith(")") and ("_" in python[1] or text[0] == "["):
        call = FoundCall(python[1], None, python.start(1), len(text), "python")
        return [_Placed(call, Wrapping(0, False, False), len(text))]
    strays: list[_Placed] = []
    if not holds_any(text, *CALL_MARKER_WORDS):
        return strays
    for marker in islice(_STRAY.finditer(text), MAX_STRAYS):
        start, end = marker.span()
        covered = any(each.wrapping.edge <= start < each.end for each in (*placed, *strays))
        if not covered and not _is_markup(text, start, scene):
            edge = wrapping_before(text, 0, start).edge
            line = text.rfind("\n", 0, edge) + 1
            edge = line if text.startswith("<|", line) else edge
            call = FoundCall("", None, start, end, "named", closed=False)
            strays.append(_Placed(call, Wrapping(edge, True, True), end))
    return strays


def _sightings(text: str, placed: list[_Placed], cut: Cut) -> Iterator[SightedCall]:
    if not placed:
        return
    layout = Layout(text, [(each.call.start, each.call.end) for each in placed if each.call.name])
    groups = _groups(text, placed)
    stance: Stance = "neutral"
    for index, group in enumerate(groups):
        floor = groups[index - 1][-1].end if index else 0
        ceiling = groups[index + 1][0].wrapping.edge if index + 1 < len(groups) else len(text)
        setting = _setting(text, group, floor, ceiling, stance)
        stance = setting.stance
        for each in group:
            call = each.call
            open_end = setting.closes and not call.closed and call.start == group[-1].call.start
            is_cut = call.start < cut.seam or (cut.at_end and open_end)
            written = text[call.start : call.end]
            yield SightedCall(call, written, setting, _region(text, each, layout), is_cut)


def _setting(
    text: str, group: list[_Placed], floor: int, ceiling: int, last: Stance
) -> CallFraming:
    """`floor` and `ceiling` bound the prose around the group; `last` is the stance before it."""
    start, edge, end = group[0].call.start, group[0].wrapping.edge, group[-1].end
    before = text[max(floor, edge - CONTEXT) : edge]
    tail = text[end : min(ceiling, end + CONTEXT)].strip()
    stance = guards.stance(text[max(floor, start - CONTEXT) : start])
    if stance == "neutral" and (last == "disowns" or _LIST_ITEM.fullmatch(before)):
        stance = last
    opens = not floor and not before.strip()
    torn = group[-1].call.args is None and text.find("\n\n", end) < 0
    closes = ceiling == len(text) and (not tail or torn)
    own_line = opens or "\n" in before[-1:] + text[edge:start]
    goes_on = bool(tail) and "\n" not in text[group[-1].call.end : end]
    introduced = before.rstrip().endswith((":", "："))
    in_sentence = goes_on and not own_line and re.search(r"[\w,(]\s*\Z", before[-8:])
    only_calls = opens and closes and all(each.call.args for each in group)
    bullet = _BULLET.search(text, max(0, start - 12), start)
    in_list = bullet and group[0].call.form != "object" and not only_calls
    outside = before[-2:] + re.split(r"[<\[{]", text[edge:start])[0]
    return CallFraming(
        stance=stance,
        tail=tail,
        marked=any(each.wrapping.marked for each in group),
        opens=opens,
        closes=closes,
        introduced=introduced,
        apart=(opens and not goes_on) or (closes and own_line and not introduced),
        mentioned=bool(in_sentence or in_list),
        in_quotes=_OPENING_QUOTE.search(outside) is not None,
        glued=before[-1:].isascii() and before[-1:].isalpha() and text.startswith("<", edge),
    )


def _region(text: str, each: _Placed, layout: Layout) -> Region | None:
    """Code that the call's own markers enclose, or that holds only its name, sets nothing apart."""
    call = each.call
    region = layout.at(call.start)
    if region is None or region.kind == "quote":
        return region
    only_name = region.kind == "inline" and text.startswith(f"{call.name}`", call.start)
    return None if only_name or _STRAY.search(text, each.wrapping.edge, region.start) else region


def _groups(text: str, placed: list[_Placed]) -> list[list[_Placed]]:
    """Runs of calls with no prose between them."""
    groups: list[list[_Placed]] = []
    for each in placed:
        if groups and not text[groups[-1][-1].end : each.wrapping.edge].strip():
            groups[-1].append(each)
        else:
            groups.append([each])
    return groups


def find(text: str, scene: Scene) -> list[FoundCall]:
    found = list(Finder(text, scene.menu).calls())
    return [call._replace(args=None) for call in found] if _a_value_runs_on(text, found) else found


def _a_value_runs_on(text: str, found: list[FoundCall]) -> bool:
    """What follows a call, other calls included, may be more of its last value."""
    for call, later in pairwise(found):
        if call.form == "lines" != later.form and not call.closed and not later.vague:
            return True
    tail = text[found[-1].end :] if found else ""
    closer = _STRING_END.search(tail[-200:])  # of a string that never began
    if closer is None or not tail[: -len(closer[0])].strip():
        return False
    return tail.count(closer[1]) > tail.count("{" if closer[1] == "}" else "(")
