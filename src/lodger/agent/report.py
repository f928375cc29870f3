"""Turns the end of a turn into its record."""

from msgspec import Struct

from lodger.agent.receipt import CallOutcome, receipt_lines, was_interrupted
from lodger.agent.setup import Agent
from lodger.agent.transcript import Transcript
from lodger.core.messages import Guidance
from lodger.core.receipt import defused, with_receipt
from lodger.core.record import (
    CallRecord,
    Status,
    TurnRecord,
    Usage,
    call_in_words,
    headline,
    timestamp,
)
from lodger.core.step import Decision, Shown
from lodger.core.text import storable
from lodger.core.turn import Turn
from lodger.recovery.claims import is_reported
from lodger.recovery.wording import UNCHANGED

# What the user must hear of, whatever the model chose to say.
REMARKS = {
    "image_unseen": "This model can't see images. Set LODGER_VISION_MODEL to one that can.",
    "message_cut": "A message was too long for the model's context, so it saw only part of it.",
    "disk_full": "The disk was full, so this turn was interrupted. Check that there is free space.",
}
UNKNOWN = "This step was interrupted, so its outcome is unknown. It was not repeated: {call}"


class Ending(Struct, frozen=True):
    status: Status
    text: str
    summary: str = ""
    guidance: Guidance | None = None
    shown: Shown | None = None


def ending_of(decision: Decision, turn: Turn, transcript: Transcript) -> Ending:
    """A skill's output reaches the user whole, whatever the model says after it."""
    relayed = [result.text for _, result in transcript.outcomes() if result.relayed]

    def whole(reply: str) -> str:
        missing = [text for text in relayed if text.strip() not in reply]
        return (
            "\n\n".join(filter(None, [*missing, reply])) if turn.options.schema is None else reply
        )

    message, shown = decision.message, decision.shown
    shown = shown and Shown(whole(shown.words), shown.remarks)
    return Ending(
        decision.status, whole(message.text), decision.log_summary, message.guidance, shown
    )


def build_record(agent: Agent, turn: Turn, transcript: Transcript, ending: Ending) -> TurnRecord:
    state, now = transcript.state, agent.clock()
    # The last record counts the whole turn, so a checkpoint's counts nothing.
    counted = ending.status != "checkpoint_reached"
    outcomes = list(transcript.outcomes()) if counted else []
    if turn.options.schema is not None and ending.status == "ok":
        response = ending.text  # more would break the JSON; `recoveries` and `toolCalls` still tell
    else:
        response = _response(agent, turn, ending, outcomes, state.recoveries)
    used = ", ".join(dict.fromkeys(call.name for call, _ in outcomes))
    derived = headline(agent.redact(f"Used {used}. {ending.text}" if used else ending.text))
    return TurnRecord(
        ts=timestamp(now),
        session_id=turn.session_id,
        status=ending.status,
        model=state.model,
        iteration=state.iteration,
        user_input=turn.submission.text,
        response=agent.redact(storable(response)),
        log_summary=agent.redact(storable(ending.summary or derived)),
        tool_calls=tuple(
            CallRecord(c.name, c.args, r.status, r.text, c.origin) for c, r in outcomes
        ),
        recoveries=tuple(state.recoveries) if counted else (),
        usage=state.usage if counted else Usage(),
        turn_id=turn.id,
        seconds=round(now - turn.accepted, 3),
        files=tuple(dict.fromkeys(path for _, result in outcomes for path in result.files)),
        changes=tuple(dict.fromkeys(each for _, result in outcomes for each in result.changes)),
        trusted=not transcript.tainted,
    )


def _response(
    agent: Agent, turn: Turn, ending: Ending, outcomes: list[CallOutcome], recoveries: list[str]
) -> str:
    shown = ending.shown or Shown(ending.text)
    notes = [remark for name, remark in REMARKS.items() if name in recoveries]
    notes += filter(None, [turn.submission.remark])
    notes += [UNKNOWN.format(call=call_in_words(c)) for c, r in outcomes if was_interrupted(r)]
    lines = receipt_lines(outcomes, agent.redact)
    has_changed = any(result.changes for _, result in outcomes)
    lines += [remark for remark in shown.remarks if not (has_changed and remark == UNCHANGED)]
    is_echo = any(is_reported(result) and result.text == shown.words for _, result in outcomes)
    parts = ["" if is_echo else shown.words, *(f"(Note: {note})" for note in notes)]
    if turn.options.subagent:  # its reader is a model, which must not learn the mark
        return defused("\n\n".join(filter(None, [*parts, *lines])))
    return with_receipt("\n\n".join(filter(None, parts)), lines) or defused(ending.text)


def history_text(ending: Ending) -> str:
    """What later requests show as the reply. A small model would imitate an error message."""
    failed = ending.status == "model_error"
    return "(I was not able to answer that.)" if failed else defused(ending.text)
