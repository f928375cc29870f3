"""Turns the end of a turn into its record."""

from msgspec import Struct

from lodger.agent.checkpoint import describe
from lodger.agent.setup import Agent
from lodger.agent.transcript import Transcript
from lodger.core.messages import Guidance
from lodger.core.record import CallRecord, Status, TurnRecord, Usage, headline, timestamp
from lodger.core.text import storable
from lodger.core.turn import Turn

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


def build_record(agent: Agent, turn: Turn, transcript: Transcript, ending: Ending) -> TurnRecord:
    state, now = transcript.state, agent.clock()
    # The last record counts the whole turn, so a checkpoint's counts nothing.
    counted = ending.status != "checkpoint_reached"
    outcomes = list(transcript.outcomes()) if counted else []
    remarks = [remark for name, remark in REMARKS.items() if name in state.recoveries]
    remarks += [UNKNOWN.format(call=describe(c)) for c, r in outcomes if r.status == "unknown"]
    if turn.options.schema is not None and ending.status == "ok":
        remarks = []  # they would break the JSON; `recoveries` and `toolCalls` still tell
    response = "\n\n".join([ending.text, *(f"(Note: {remark})" for remark in remarks)])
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


def with_relayed(transcript: Transcript, reply: str) -> str:
    """A skill's output reaches the user whole, whatever the model says after it."""
    relayed = [result.text for _, result in transcript.outcomes() if result.relayed]
    return "\n\n".join([*(text for text in relayed if text.strip() not in reply), reply])


def history_text(ending: Ending) -> str:
    """What later requests show as the reply. A small model would imitate an error message."""
    return "(I was not able to answer that.)" if ending.status == "model_error" else ending.text
