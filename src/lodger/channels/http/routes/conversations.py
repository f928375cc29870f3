"""Conversations: list, read, rename, stop and delete."""

import asyncio
from contextlib import suppress
from functools import partial

from msgspec import Struct

from lodger.app import App
from lodger.channels.http.routes.turns import TurnView, view_of
from lodger.channels.http.routing import Limit, Routes
from lodger.core.events import Approval
from lodger.core.record import TurnRecord, timestamp
from lodger.service.naming import rename
from lodger.store.conversations import Conversation
from lodger.store.paging import stretch_of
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
    """`uploads` holds the files sent with each turn, by its id. An empty `model` is the default."""

    records: list[TurnRecord]
    unfinished: list[TurnView]
    approvals: list[Approval]
    uploads: dict[int, tuple[str, ...]]
    model: str
    has_earlier: bool
    has_later: bool


class NewTitle(Struct):
    title: str


class Stopped(Struct):
    turns: int


@routes("GET /api/conversations")
async def list_conversations(app: App, limit: Limit = 100) -> list[ConversationSummary]:
    """The owner's conversations on every channel, newest first."""
    busy = set(app.store.turns.busy_sessions())
    recent = app.store.conversations.recent(limit)
    return [ConversationSummary(*_heading(found), found.id in busy) for found in recent]


@routes("GET /api/conversations/{sessionId}")
async def get_conversation(
    app: App, session_id: str, limit: Limit = 100, around: str = ""
) -> ConversationView:
    """Its last `limit` records, oldest first, and all that is still running or waiting.

    With `around`, a turn's id or a notice's `ts`, it gives `limit` records to each side of that.
    """
    store = app.store
    conversation = store.conversations.get(session_id)
    # In this order, a turn that another process ends meanwhile is in both lists, not in neither.
    unfinished = store.turns.unfinished(session_id)
    stretch = stretch_of(store.db, session_id, limit, around)
    records = stretch.records
    turns = [*filter(None, map(store.turns.find, {r.turn_id for r in records})), *unfinished]
    return ConversationView(
        *_heading(conversation),
        busy=bool(unfinished),
        records=records,
        unfinished=[view_of(turn) for turn in unfinished],
        approvals=app.service.approvals.pending(session_id),
        uploads={turn.id: turn.submission.uploads for turn in turns if turn.submission.uploads},
        model=conversation.model,
        has_earlier=stretch.has_earlier,
        has_later=stretch.has_later,
    )


@routes("PATCH /api/conversations/{sessionId}")
async def rename_conversation(app: App, session_id: str, body: NewTitle) -> ConversationSummary:
    """Give it a title. It keeps its place in the list."""
    rename(app.store, session_id, body.title)
    busy = bool(app.store.turns.unfinished(session_id))
    return ConversationSummary(*_heading(app.store.conversations.get(session_id)), busy)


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
