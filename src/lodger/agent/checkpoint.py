"""What a task hands on to itself when a run's steps are spent."""

import json

from lodger.agent.transcript import Transcript
from lodger.core.messages import ToolCall, ToolResult
from lodger.core.record import call_in_words, headline

LINES = 8
WRAP_UP = (
    "Pause here and use no tool. Write a checkpoint of four short lines. Progress: what is done. "
    "Remaining: what is left. Failed: what did not work. Facts: what you have learnt."
)
CARRY_ON = "Checkpoint:\n{checkpoint}\n\nCarry on with what remains. Do not repeat finished work."
NEEDED = "Tell me how to go on, or send /resume to let me continue."


def reason_to_stop(transcript: Transcript, steps: int, handoffs: int) -> str | None:
    if not _made_progress(transcript):
        return f"I have stopped, since my last {steps} steps got nothing new done."
    if transcript.state.handoffs >= handoffs:
        return f"I have stopped after {transcript.state.iteration} steps, the most for one task."
    return None


def _made_progress(transcript: Transcript) -> bool:
    """This run did something that worked, and that no earlier run had done to the same result."""
    every = [_key(*outcome) for outcome in transcript.outcomes()]
    recent = list(transcript.outcomes(transcript.state.run_start))
    earlier = set(every[: len(every) - len(recent)])
    return any(
        result.status == "ok" and _key(call, result) not in earlier for call, result in recent
    )


def written_by_code(transcript: Transcript) -> str:
    outcomes = list(transcript.outcomes())
    done = [(call, result) for call, result in outcomes if result.status == "ok"]
    failed = [
        f"{call_in_words(c)} ({headline(r.text, 60)})" for c, r in outcomes if r.status != "ok"
    ]
    latest = "; ".join(call_in_words(call) for call, _ in done[-LINES:]) or "none"
    return "\n".join(
        [
            f"Progress: {len(done)} steps done. The latest: {latest}.",
            "Remaining: the rest of the request.",
            f"Failed: {'; '.join(list(dict.fromkeys(failed))[-LINES:]) or 'nothing'}.",
            f"Facts: {headline(done[-1][1].text, 200) if done else 'none yet'}",
        ]
    )


def _key(call: ToolCall, result: ToolResult) -> str:
    return json.dumps([call.name, call.args, result.text], sort_keys=True)
