"""The rungs of the ladder: which trouble each cures, when it applies, and what it asks."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from lodger.core.messages import AssistantMessage, Message, UserMessage
from lodger.core.model import Reply, Request
from lodger.core.text import storable
from lodger.recovery import wording
from lodger.recovery.reading import Reading, Trouble
from lodger.recovery.structured import ENVELOPE_SCHEMA

if TYPE_CHECKING:
    from lodger.recovery.ladder import Climb

MAX_CONTINUATIONS = 3
LONGEST_REJECTED = 2000  # characters of a bad call that the model is shown again


class Attempt(NamedTuple):
    request: Request
    reply: Reply
    reading: Reading


@dataclass(frozen=True)
class Rung:
    name: str
    cures: tuple[Trouble, ...]
    ask: Callable[["Climb", Attempt], Request]
    when: Callable[["Climb"], bool] = field(default=lambda climb: True)
    times: int = 1


def nudged(request: Request, said: str, nudge: str) -> Request:
    """Each request extends the one before, so that the server's cache holds."""
    echo: tuple[Message, ...] = (AssistantMessage(said),) if said.strip() else ()
    return request.followed_by(*echo, UserMessage(nudge, origin="lodger"))


def without_tools(climb: "Climb", request: Request, said: str, nudge: str) -> Request:
    rules = climb.scene.rules
    schema = request.schema
    if rules.schema is not None:
        schema, nudge = rules.schema, f"{nudge} {wording.SCHEMA.format(json.dumps(rules.schema))}"
    elif rules.envelope:
        schema, nudge = ENVELOPE_SCHEMA, f"{nudge} {wording.ENVELOPE}"
    return replace(nudged(request, said, nudge), tool_choice="none", schema=schema)


def _saying(nudge: str) -> Callable[["Climb", Attempt], Request]:
    return lambda climb, last: nudged(last.request, last.reading.written, nudge)


def _go_on(climb: "Climb", last: Attempt) -> Request:
    before, raw = climb.begun, storable(last.reply.text)
    climb.begun = last.reading.written + raw[len(raw.rstrip()) :]
    return nudged(last.request, raw if before else last.reading.written, wording.CONTINUE)


def _retry(climb: "Climb", last: Attempt) -> Request:
    return nudged(last.request, "", wording.RETRY)


def _correct(climb: "Climb", last: Attempt) -> Request:
    said = last.reading.written if len(last.reading.written) <= LONGEST_REJECTED else ""
    return nudged(last.request, said, wording.correction(last.reading.problem))


def _speak(climb: "Climb", last: Attempt) -> Request:
    # With tools on offer, a correction could turn an echo into a proper call.
    nudge = wording.NO_ECHO if "echo" in last.reading.troubles else wording.SPEAK
    return without_tools(climb, last.request, "", nudge)


def _fall_back(climb: "Climb", last: Attempt) -> Request:
    return replace(last.request if climb.circle else climb.first, use_fallback=True)


def _reformat(climb: "Climb", last: Attempt) -> Request:
    first = next(each for each in climb.attempts if "bad_format" in each.reading.troubles)
    nudge = f"That reply has the wrong format. {first.reading.problem}"
    return without_tools(climb, first.request, first.reading.written, nudge)


def _back_it_up(climb: "Climb", last: Attempt) -> Request:
    claim, nudge = last.reading.claim, wording.HAS_TOOLS
    if claim and claim.kind.tool in climb.scene.menu.tools:
        nudge = wording.UNBACKED.format(claim.kind.done, claim.kind.tool)
    return nudged(last.request, last.reading.written, nudge)


def _start_again(climb: "Climb", last: Attempt) -> Request:
    return nudged(last.request, "", wording.RAMBLED)


def _tools_on_offer(climb: "Climb") -> bool:
    return bool(climb.request.offered) and not climb.told_to_speak


def _task_may_go_on(climb: "Climb") -> bool:
    return _tools_on_offer(climb) and not climb.scene.after_failure


def _not_told_to_speak(climb: "Climb") -> bool:
    return not climb.told_to_speak


def _has_fallback(climb: "Climb") -> bool:
    prose_after_nudge = climb.told_to_speak and "bad_format" in climb.attempts[-1].reading.troubles
    return climb.has_fallback and not climb.first.use_fallback and not prose_after_nudge


def _length_is_ours(climb: "Climb") -> bool:
    return not (climb.scene.rules.lent and climb.first.sampling.max_tokens)


def _claim_can_come_true(climb: "Climb") -> bool:
    claim, tools = climb.attempts[-1].reading.claim, climb.scene.menu.tools.keys()
    able = claim and tools & {claim.kind.tool, *claim.kind.also, "exec"}
    return _tools_on_offer(climb) and bool(able)


def _not_yet_urged(climb: "Climb") -> bool:
    return _tools_on_offer(climb) and not {"action_nudge", "claim_nudge"} & {*climb.recoveries}


def may_vary(climb: "Climb") -> bool:
    """Guided mode and summaries make do with what came before the loop."""
    return bool(climb.request.offered) and _length_is_ours(climb)


# The first rung that cures the trouble, applies and is not used up is taken.
# fmt: off
LADDER = (
    Rung("answer_continued", ("cut_answer",),          _go_on,      _length_is_ours,
         times=MAX_CONTINUATIONS),
    Rung("empty_retry",      ("silence",),             _retry,      _task_may_go_on),
    Rung("call_correction",  ("bad_call", "cut_call"), _correct,    _tools_on_offer),
    Rung("action_nudge",     ("announced",),           _saying(wording.ACT), _tools_on_offer),
    Rung("claim_nudge",      ("false_claim",),         _back_it_up, _claim_can_come_true),
    Rung("tool_reminder",    ("unbacked",),            _saying(wording.HAS_TOOLS), _not_yet_urged),
    Rung("rambling_retry",   ("rambling",),            _start_again, may_vary),
    Rung("call_required",    ("no_call",),             _saying(wording.CALL_REQUIRED)),
    Rung("toolless_nudge",   ("silence", "echo", "circle", "unwanted_call"),
                                                       _speak,      _not_told_to_speak),
    Rung("fallback_model",   ("silence", "refusal", "unwanted_call", "bad_format"),
                                                       _fall_back,  _has_fallback),
    Rung("format_nudge",     ("bad_format",),          _reformat,   _not_told_to_speak),
)
# fmt: on
