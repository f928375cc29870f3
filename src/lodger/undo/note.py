"""Tells the model of an undo, which it would not find in the conversation."""

from collections.abc import Sequence

from lodger.core.messages import Message, UserMessage
from lodger.core.turn import Turn
from lodger.store.history import ChangeHistory

MOST_TOLD = 5


async def undo_note(history: ChangeHistory, turn: Turn, seen: Sequence[Message]) -> str:
    lines = history.told(turn.session_id)
    known = "\n".join(m.note for m in seen if isinstance(m, UserMessage)) if lines else ""
    return "\n".join(line for line in lines[-MOST_TOLD:] if line not in known)
