"""What was said and done in a conversation, in order."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Literal

import msgspec
from msgspec import Struct, structs
from sqlalchemy import select

from lodger.core.messages import Image
from lodger.core.record import CallRecord, Status, TurnRecord, timestamp
from lodger.core.turn import Turn
from lodger.store.store import Store
from lodger.store.tables import messages


class TimelineFile(Struct, rename="camel", omit_defaults=True):
    name: str
    turn_id: int  # under which its copy is kept
    path: str = ""  # empty for a photo that came within a message, and was never a file
    saved_as: str = ""  # in a ZIP archive
    version: Literal["", "as-sent", "today", "gone"] = ""  # in a ZIP archive


class TimelineEntry(Struct, frozen=True, rename="camel", omit_defaults=True):
    kind: Literal["message", "call", "reply", "notice"]
    turn_id: int
    ts: str = ""  # when a message was sent, or a reply or a notice given
    text: str = ""
    files: list[TimelineFile] = []
    call: CallRecord | None = None
    status: Status = "ok"
    mid_turn: bool = False  # a message that joined a running turn
    not_run: bool = False  # a message that was stopped while it waited
    unanswered: bool = False  # a message whose turn has not ended
    replaced: bool = False  # a retry or an edit has made it an earlier version


class _Origin(Struct):
    origin: str = "user"


def timeline(store: Store, session_id: str) -> tuple[list[TurnRecord], list[TimelineEntry]]:
    """The records too, as they were at the same moment."""
    unfinished = store.turns.unfinished(session_id)  # first, so that one that ends is not missed
    records = list(store.records.each(session_id))
    ended = [record for record in records if record.status != "checkpoint_reached"]
    guests: dict[int, list[TurnRecord]] = defaultdict(list)
    for record in ended:
        if record.answered_with:
            guests[record.answered_with].append(record)
    said = [
        structs.replace(entry, replaced=record.replaced_by is not None)
        for record in ended
        if record.turn_id and not record.answered_with
        for entry in _exchange(store, record, guests[record.turn_id])
    ]
    done = {record.turn_id for record in ended}
    said += [structs.replace(_sent(t), unanswered=True) for t in unfinished if t.id not in done]
    notices = [_answer("notice", record) for record in ended if not record.turn_id]
    return records, list(heapq.merge(said, notices, key=lambda entry: entry.ts))


def photo_files(turn_id: int, images: Sequence[Image]) -> list[TimelineFile]:
    return [
        TimelineFile(f"photo-{number}.{image.media_type.rpartition('/')[2]}", turn_id)
        for number, image in enumerate(images, 1)
    ]


def _exchange(
    store: Store, record: TurnRecord, guests: list[TurnRecord]
) -> Iterator[TimelineEntry]:
    yield structs.replace(_asked(store, record), not_run=record.not_run)
    calls = [TimelineEntry("call", record.turn_id, call=call) for call in record.tool_calls]
    places, shown = _calls_before_guests(store, record) if guests else iter(()), 0
    for guest in guests:
        place = next(places, len(calls))
        yield from calls[shown:place]
        yield structs.replace(_asked(store, guest), mid_turn=True)
        shown = place
    yield from calls[shown:]
    yield _answer("reply", record)


def _calls_before_guests(store: Store, record: TurnRecord) -> Iterator[int]:
    """Only the transcript knows where in a turn each later message came."""
    own = (messages.c.session_id == record.session_id, messages.c.turn_id == record.turn_id)
    query = select(messages.c.role, messages.c.body).where(*own).order_by(messages.c.position)
    results = 0
    for role, body in store.db.rows(query):
        results += role == "tool"
        if results and role == "user" and msgspec.json.decode(body, type=_Origin).origin == "user":
            yield results


def _asked(store: Store, record: TurnRecord) -> TimelineEntry:
    turn = store.turns.find(record.turn_id)
    return (
        _sent(turn)
        if turn
        else TimelineEntry("message", record.turn_id, record.ts, record.user_input)
    )


def _sent(turn: Turn) -> TimelineEntry:
    sent = turn.submission
    files = _files(turn.id, sent.uploads) or photo_files(turn.id, sent.images)
    return TimelineEntry("message", turn.id, timestamp(turn.accepted), sent.text, files)


def _answer(kind: Literal["reply", "notice"], record: TurnRecord) -> TimelineEntry:
    files = _files(record.files_of or record.turn_id, record.files)
    return TimelineEntry(
        kind, record.turn_id, record.ts, record.response, files, status=record.status
    )


def _files(turn_id: int, paths: Sequence[str]) -> list[TimelineFile]:
    return [TimelineFile(PurePosixPath(path).name, turn_id, path) for path in paths]
