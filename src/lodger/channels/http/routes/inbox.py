"""The inbox: what came while nobody looked."""

from collections import Counter
from typing import Annotated

from msgspec import Meta, Struct

from lodger.app import App
from lodger.channels.http.routing import Limit, PathId, Routes
from lodger.core.record import timestamp
from lodger.store.inbox import MOST_ITEMS, InboxItem, InboxKind

routes = Routes()


class InboxEntry(Struct, rename="camel"):
    """`text` is Markdown. Only a reply has a `turnId`, and only a question an `approvalId`."""

    id: int
    kind: InboxKind
    text: str
    failed: bool
    unread: bool
    created: str
    session_id: str
    turn_id: int
    approval_id: str


class InboxView(Struct, rename="camel"):
    """The counts and `sessionIds` cover all that is unread, however few `items` are asked for."""

    unread: int
    failed: int
    kinds: dict[str, int]
    session_ids: list[str]
    items: list[InboxEntry]


class ItemsRead(Struct, rename="camel", forbid_unknown_fields=True):
    """Each field that is given narrows the choice. With none, everything is read."""

    ids: Annotated[list[PathId], Meta(max_length=MOST_ITEMS)] | None = None
    session_id: str | None = None
    kind: InboxKind | None = None
    up_to: Annotated[PathId | None, Meta(description="The newest item that you have seen.")] = None


@routes("GET /api/inbox")
async def get_inbox(app: App, limit: Limit = 100, unread: bool = False) -> InboxView:
    """Reminders, results, alerts, waiting questions and unseen replies, newest first."""
    tally, kinds = app.store.inbox.unread_tally(), Counter[str]()
    for _, kind, _, count in tally:
        kinds[kind] += count
    return InboxView(
        unread=kinds.total(),
        failed=sum(count for _, _, failed, count in tally if failed),
        kinds=dict(kinds),
        session_ids=sorted({session_id for session_id, *_ in tally}),
        items=[_entry(item) for item in app.store.inbox.newest(limit, unread)],
    )


@routes("POST /api/inbox/read")
async def mark_read(app: App, body: ItemsRead) -> None:
    """Mark items as read, on all of your devices."""
    app.store.inbox.mark_read(body.ids, body.session_id, body.kind, body.up_to)


def _entry(item: InboxItem) -> InboxEntry:
    return InboxEntry(
        *(item.id, item.kind, item.text, item.failed, item.unread, timestamp(item.created)),
        *(item.session_id, item.turn_id, item.approval_id),
    )
