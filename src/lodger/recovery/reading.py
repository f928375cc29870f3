"""Reads one reply: what is usable in it, and what is wrong with it."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from lodger.core.messages import CallOrigin, Json, ToolCall
from lodger.core.model import Reply, Request
from lodger.core.patterns import deferred
from lodger.core.text import storable
from lodger.recovery import claims, cues, doubts, languages, native, reasoning, structured
from lodger.recovery.dialects import FoundCall
from lodger.recovery.escapes import with_line_breaks
from lodger.recovery.layout import Layout
from lodger.recovery.menu import squash
from lodger.recovery.noise import without_noise
from lodger.recovery.orders import LONGEST_CONFIRMATION
from lodger.recovery.repetition import Loop, loop_in
from lodger.recovery.salvage import Cut, Salvage, find, salvage
from lodger.recovery.scene import Scene

LONGEST_ANNOUNCEMENT = 600  # characters; a longer reply is an answer, however it ends

Trouble = Literal[
    "silence",  # null, blank, `{}` or reasoning only
    "refusal",  # the provider stopped the reply
    "bad_call",  # an unknown tool, or unreadable arguments
    "cut_call",  # the length limit fell inside a call
    "echo",  # a call copied from a tool's result
    "unwanted_call",  # a call when no tools are on offer
    "circle",  # the same call again, after the warning
    "cut_answer",  # the length limit fell inside prose
    "announced",  # "Let me look", and no call
    "false_claim",  # "I saved it", and no tool did
    "unbacked",  # the request seems to need a tool, and none ran
    "rambling",  # a loop, with no answer before it
    "no_call",  # prose, when the request requires a call
    "bad_format",  # not the JSON that is required
]

_BLANK = deferred(r"[\s\u200b-\u200f\u2060\ufeff\ufffd]*+")
_HOLLOW = deferred(r'(?:```\w*+)?\s*+(?:\{\s*+\}|\[\s*+\]|null|""|)\s*+(?:```)?')
_SOUND_ID = deferred(r"[\w.:-]{1,128}", re.ASCII)


@dataclass
class Reading:
    text: str = ""  # fit to show
    written: str = ""  # as the model should see it again, before a nudge
    calls: tuple[ToolCall, ...] = ()
    troubles: list[Trouble] = field(default_factory=list)  # the most pressing first
    problem: str = ""  # what is wrong, in words for the model
    claim: claims.Claim | None = None
    doubt: doubts.Doubt | None = None
    loop: Loop | None = None  # what the text ended in, before it was cut
    summary: str = ""
    quotes: bool = False  # it shows a call, whose markers must stay as they are
    repairs: list[str] = field(default_factory=list)  # recoveries that took no request
    notes: list[str] = field(default_factory=list)  # for `lodger replay`


def read(reply: Reply, request: Request, scene: Scene, begun: str = "") -> Reading:
    """Read the reply to `request`. `begun` is the first part of an answer that it continues."""
    reading = Reading()
    raw = storable(reply.text)
    thoughts, text = reasoning.split_leading(raw)
    if begun:
        text = _joined(begun, text if thoughts else raw).strip()
    reading.loop = _loop(text, reply, scene)
    inner, text, found = _cleaned(reading.loop.kept if reading.loop else text, scene)
    if text != raw.strip() and not begun and not reading.loop:
        reading.repairs.append("reasoning_removed" if thoughts or inner else "markers_removed")
    reading.written = text
    if not reply.calls and _is_required_json(text, found, scene):
        return _answer(reading, text, reply, request, scene)
    salvaged = salvage(text, found, scene, Cut(reply.finish == "length", len(begun)))
    if reply.calls:
        return _native(reading, salvaged.prose, reply, request, scene)
    if not text and reply.finish != "length" and request.offered:
        salvaged = _from_reasoning(storable(f"{reply.reasoning}\n{thoughts}\n{inner}"), scene)
    reading.notes += salvaged.notes
    reading.quotes = bool(salvaged.notes) and not salvaged.calls and not salvaged.trouble
    if salvaged.calls or salvaged.trouble:
        if salvaged.calls and request.offered:
            reading.repairs.append("skill_rescued" if salvaged.rescued else "call_salvaged")
        return _calls(reading, salvaged, [], reply, request, scene)
    if reply.finish == "failed_call" and not salvaged.notes and not re.fullmatch(r"[^{<]+", text):
        unreadable = Salvage(trouble="bad_call", problem="A tool call was not valid JSON.")
        return _calls(reading, unreadable, [], reply, request, scene)
    return _answer(reading, text, reply, request, scene)


def _loop(text: str, reply: Reply, scene: Scene) -> Loop | None:
    """A reply that came to its own end has the benefit of the doubt."""
    loop = loop_in(text, scene.request.messages)
    is_sure = loop and (reply.finish == "length" or (loop.is_certain and loop.is_afterthought))
    return loop if is_sure else None


def _cleaned(text: str, scene: Scene) -> tuple[str, str, list[FoundCall]]:
    """The reasoning inside a text, the text without it, and the calls in that."""
    found, thoughts = find(text, scene), ""
    if reasoning.has_inner(text):
        thoughts, spoken = reasoning.split_inner(text, _shield(text, found))
        text, found = spoken, found if spoken == text else find(spoken, scene)
    return thoughts, text, found


def _shield(text: str, found: list[FoundCall]) -> reasoning.Shielded:
    spans = [(call.start, call.end) for call in found if call.args is not None]
    layout = Layout(text, spans)
    is_json = text[:1] + text[-1:] in ("{}", "[]") and text[1:].lstrip()[:1] in '"{'
    return lambda at: is_json or layout.at(at) is not None or any(a <= at < b for a, b in spans)


def _is_required_json(text: str, found: list[FoundCall], scene: Scene) -> bool:
    """An answer under the user's schema may look like a call, and must not be taken for one."""
    schema = scene.rules.schema
    if schema is None or not found or structured.read_schema(text, schema).error:
        return False
    known = any(scene.menu.resolve(call.name) for call in found)
    return not known or bool(schema.get("required")) or "items" in schema


def _from_reasoning(thoughts: str, scene: Scene) -> Salvage:
    """Servers misfile a call as reasoning. One that the model thought on from was only an idea."""
    thoughts = thoughts.strip()
    found = find(thoughts, scene)
    whole = salvage(thoughts, found, scene)
    if whole.calls and not whole.trouble and whole.final:
        return Salvage(whole.calls, rescued=whole.rescued, notes=whole.notes)
    return Salvage()


def _native(reading: Reading, prose: str, reply: Reply, request: Request, scene: Scene) -> Reading:
    salvaged, ids, repaired = native.repair(reply, scene.menu)
    salvaged.prose = reading.written = prose
    reading.notes += salvaged.notes
    if request.offered:
        reading.repairs += ["call_repaired"] * repaired + ["skill_rescued"] * salvaged.rescued
    return _calls(reading, salvaged, ids, reply, request, scene)


def _calls(
    reading: Reading,
    salvaged: Salvage,
    ids: list[str],
    reply: Reply,
    request: Request,
    scene: Scene,
) -> Reading:
    prose = _spoken(salvaged.prose, request, scene)
    if salvaged.calls and request.offered:
        calls = [(name, with_line_breaks(name, args, scene)) for name, args in salvaged.calls]
        reading.calls = _identified(calls, ids, len(request.messages))
        if salvaged.trouble and not scene.rules.lent:
            # The model must learn that a part of its reply did nothing.
            prose = f"{prose}\n({salvaged.problem})".strip()
            reading.repairs.append("call_dropped")
        reading.text = prose
        return reading
    reading.text, reading.problem = _without_prelude(prose), salvaged.problem
    if request.offered or salvaged.trouble == "echo":
        reading.troubles.append(salvaged.trouble or "bad_call")
    elif spoken := f"{reading.text}\n\n{salvaged.after}".strip():
        reading.repairs.append("call_dropped")
        return _answer(reading, spoken, reply, request, scene)
    else:
        reading.troubles.append("unwanted_call")
    return reading


def _identified(calls: list[tuple[str, Json]], ids: list[str], step: int) -> tuple[ToolCall, ...]:
    """Each call under an id of its own. One that merely repeats the one before it is dropped."""
    made: list[ToolCall] = []
    taken: set[str] = set()
    origin: CallOrigin = "native" if ids else "salvaged"
    for index, (name, args) in enumerate(calls):
        if index and calls[index - 1] == (name, args):
            continue
        given = ids[index] if ids else ""
        sound = _SOUND_ID.fullmatch(given) and given not in taken
        made.append(ToolCall(given if sound else f"call_{step}_{index}", name, args, origin))
        taken.add(made[-1].id)
    return tuple(made)


def _answer(reading: Reading, text: str, reply: Reply, request: Request, scene: Scene) -> Reading:
    spoken = text if reading.quotes else _spoken(text, request, scene)
    if spoken != text and not _HOLLOW.fullmatch(text):
        reading.repairs.append("markers_removed")
    parsed = _parsed(spoken, scene) if spoken else structured.Parsed("")
    reading.text, reading.summary, reading.problem = parsed.text, parsed.summary, parsed.error
    if not parsed.text:
        reading.troubles.append("refusal" if reply.finish == "refusal" else "silence")
        return reading
    if parsed.text != spoken and scene.rules.schema is None:
        inside = salvage(parsed.text, find(parsed.text, scene), scene)
        if (inside.calls or inside.trouble) and not inside.prose:
            reading.text, reading.problem = "", "A tool call was put inside the answer."
            reading.troubles.append("bad_call" if request.offered else "unwanted_call")
            return reading
    if parsed.repaired and not parsed.error:
        reading.repairs.append("json_repaired")
    if reading.loop and not reading.loop.is_afterthought and not parsed.repaired:
        reading.troubles.append("rambling")
    elif reply.finish == "length" and not reading.loop and (parsed.error or not scene.structured):
        reading.troubles.append("cut_answer")
    elif parsed.error or scene.rules.schema is None:
        _doubt(reading, request, scene)
    if parsed.error:
        reading.troubles.append("bad_format")
    return reading


def _parsed(text: str, scene: Scene) -> structured.Parsed:
    if scene.rules.schema is not None:
        return structured.read_schema(text, scene.rules.schema)
    if scene.rules.envelope:
        return structured.read_envelope(text)
    unasked = structured.is_envelope(text) and not scene.user_says(cues.ASKS_FOR_DATA)
    if unasked and not scene.rules.lent:
        return structured.read_envelope(text)._replace(repaired=True, error="")
    return structured.Parsed(text)


def _doubt(reading: Reading, request: Request, scene: Scene) -> None:
    """Prose that stands in for a call. A client's model may answer as it likes."""
    if request.tool_choice == "required" and request.tools:
        reading.troubles.append("no_call")
    if scene.rules.lent or not scene.request.offered:
        return
    if request.offered and _announces(reading.text):
        reading.troubles.append("announced")
    reading.claim = claims.false_claim(reading.text, scene)
    if reading.claim:
        reading.troubles.append("false_claim")
    elif not reading.quotes:
        reading.doubt = doubts.doubt(reading.text, scene)
        if reading.doubt and reading.doubt.is_worth_asking:
            reading.troubles.append("unbacked")


def _announces(text: str) -> bool:
    if len(text) > LONGEST_ANNOUNCEMENT or text.endswith(("```", '"', "”", "}", ">", ")")):
        return False
    ending = cues.sentences(text.rpartition("\n")[2])[-1:]
    is_brief = len(text) <= LONGEST_CONFIRMATION
    return any(
        (cues.ANNOUNCED.search(s) or (is_brief and languages.announces(s)))
        and not cues.DEFERRED.search(s)
        and ": " not in s
        for s in ending
    )


def _spoken(text: str, request: Request, scene: Scene) -> str:
    """Without noise, and empty if that leaves nothing to read."""
    shield = cache(lambda: _shield(text, []))
    text = without_noise(text, request, lambda at: shield()(at))
    if _BLANK.fullmatch(text):
        return ""
    if _HOLLOW.fullmatch(text) and scene.rules.schema is None:
        return text if text.strip("`") and scene.user_says(cues.ASKS_FOR_EMPTY) else ""
    return text


def _without_prelude(prose: str) -> str:
    """A last sentence like "I'll call exec:" says nothing once the call is gone."""
    for sentence in cues.sentences(prose[-400:])[-1:]:
        leads_in = sentence.endswith(":") or sentence.startswith("Thought:")
        if leads_in or cues.INTENT.search(sentence):
            prose = prose[: prose.rfind(sentence)].strip()
    return prose if squash(prose[:400]) else ""


def _joined(begun: str, more: str) -> str:
    """A model that is told to go on often starts a little way back, or from the top."""
    again = more.lstrip()
    if len(begun) >= 12 and again.startswith(begun.strip()):
        return again
    for size in range(min(len(begun), len(again), 300), 11, -1):
        if begun.endswith(again[:size]):
            return begun + again[size:]
    return f"{begun} {more}" if begun[-1] in ".!?" and more[:1].isupper() else begun + more
