"""For format 5: gives each stored message its turn, and makes notices findable."""

from datetime import datetime
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Connection, text

from lodger.core.record import TurnRecord
from lodger.store.asides import aside_of

OPENING_CHARS = 40

_MESSAGES = text(
    f"SELECT position, role, substr(text, 1, {OPENING_CHARS}) AS opening, created, "
    "body LIKE '%\"calls\":%' AS has_calls FROM messages WHERE session_id = :session "
    "ORDER BY position"
)
_RECORDS = text("SELECT body FROM records WHERE session_id = :session ORDER BY id")
_RUNNING = text("SELECT min(id) FROM turns WHERE session_id = :session AND NOT done")
_ASSIGN = text(
    "UPDATE messages SET turn_id = :turn "
    "WHERE session_id = :session AND position BETWEEN :first AND :last"
)
_ADD_ASIDE = text(
    "INSERT INTO messages (session_id, position, turn_id, created, role, text, body, terms) "
    "VALUES (:session_id, :position, :turn_id, :created, :role, :text, :body, :terms)"
)


class _Ended(NamedTuple):
    turn_id: int
    opening: str
    time: float


def fill(connection: Connection) -> None:
    for (session_id,) in connection.execute(text("SELECT id FROM conversations")).all():
        key = {"session": session_id}
        bodies = connection.execute(_RECORDS, key).scalars()
        records = [msgspec.json.decode(body, type=TurnRecord) for body in bodies]
        running = connection.execute(_RUNNING, key).scalar() or 0
        spans = _spans(list(connection.execute(_MESSAGES, key)), records, running)
        if spans:
            connection.execute(_ASSIGN, [key | span for span in spans])
        transcribed = {span["turn"] for span in spans}
        unheard = [
            row
            for record in records
            if (record.answered_with or record.turn_id) not in transcribed
            and record.status != "checkpoint_reached"
            and (row := aside_of(record))
        ]
        if unheard:
            placed = [row | {"position": -at} for at, row in enumerate(unheard, 1)]
            connection.execute(_ADD_ASIDE, placed)


def _spans(messages: list[Any], records: list[TurnRecord], running: int) -> list[dict[str, Any]]:
    """A turn's messages end with a reply, which was stored just after its record was made."""
    ended = [
        _Ended(r.turn_id, r.user_input[:OPENING_CHARS], datetime.fromisoformat(r.ts).timestamp())
        for r in reversed(records)
        if r.turn_id and r.answered_with is None and r.status != "checkpoint_reached"
    ]
    spans, first = [], None
    for message in messages:
        first = first or message
        if message.role != "assistant" or message.has_calls:
            continue
        due: list[_Ended] = []  # more than one if a turn left no messages
        while ended and ended[-1].time <= message.created:
            due.append(ended.pop())
            if due[-1].opening == first.opening:
                break
        if due:
            span = {"first": first.position, "last": message.position}
            spans.append(span | {"turn": due[-1].turn_id})
        first = None
    if first and running:
        spans.append({"turn": running, "first": first.position, "last": messages[-1].position})
    return spans
