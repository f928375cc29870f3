"""Conversations: list, read, stop and delete."""

import asyncio
from contextlib import suppress
from functools import partial

from msgspec import Struct

from lodger.app import App
from lodger.channels.http.routes.turns import TurnView, view_of
from lodger.channels.http.routing import Limit, Routes
from lodger.core.events import Approval
from lodger.core.record import TurnRecord, timestamp
from lodger.store.conversations import Conversation
from lodger.tools.threads import beside_store
from lodger.undo.undo import drop_unneeded_copies

STOP_WAIT_SECONDS = 2

routes = Routes()


class ConversationSummary(Struct, rename="camel"):
    id: str
    title: str
    created: str
    updated: str
    busy: bool


class ConversationView(ConversationSummary):
    """`uploads` holds the files sent with each turn, by its id."""

    records: list[TurnRecord]
    unfinished: list[TurnView]
    approvals: list[Approval]
    uploads: dict[int, tuple[str, ...]]


class Stopped(Struct):
    turns: int


@routes("GET /api/conversations")
async def list_conversations(app: App, limit: Limit = 100) -> list[ConversationSummary]:
    """The owner's conversations on every channel, newest first."""
    busy = set(app.store.turns.busy_sessions())
    recent = app.store.conversations.recent(limit)
    return [ConversationSummary(*_heading(found), found.id in busy) for found in recent]


@routes("GET /api/conversations/{sessionId}")
async def get_conversation(app: App, session_id: str, limit: Limit = 100) -> ConversationView:
    """Its last `limit` records, oldest first, and all that is still running or waiting."""
    store = app.store
    conversation = store.conversations.get(session_id)
    # In this order, a turn that another process ends meanwhile is in both lists, not in neither.
    unfinished = store.turns.unfinished(session_id)
    records = store.records.last(limit, session_id)
    turns = [*filter(None, map(store.turns.find, {r.turn_id for r in records})), *unfinished]
    return ConversationView(
        *_heading(conversation),
        busy=bool(unfinished),
        records=records,
        unfinished=[view_of(turn) for turn in unfinished],
        approvals=app.service.approvals.pending(session_id),
        uploads={turn.id: turn.submission.uploads for turn in turns if turn.submission.uploads},
    )


@routes("POST /api/conversations/{sessionId}/stop")
async def stop_conversation(app: App, session_id: str) -> Stopped:
    """Stop its running and waiting turns."""
    return Stopped(app.service.stop(app.store.conversations.get(session_id).id))


@routes("DELETE /api/conversations/{sessionId}")
async def delete_conversation(app: App, session_id: str) -> None:
    """Stop it, and delete it for good."""
    app.service.stop(session_id)
    with suppress(TimeoutError):
        async with asyncio.timeout(STOP_WAIT_SECONDS):
            while app.store.turns.unfinished(session_id):
                await asyncio.sleep(0.02)
    with app.store.transaction():
        app.store.conversations.delete(session_id)
        app.store.search.scrub()
    await beside_store(app.store, partial(drop_unneeded_copies, app.store, app.settings))


def _heading(found: Conversation) -> tuple[str, str, str, str]:
    return found.id, found.title, timestamp(found.created), timestamp(found.updated)
