"""What a notification says. The page's service worker shows it as it is."""

from collections import Counter
from collections.abc import Sequence
from urllib.parse import quote

import msgspec
from msgspec import Struct

from lodger.channels.chat.markup import parse, plain
from lodger.core.record import headline
from lodger.core.text import storable
from lodger.store.inbox import InboxItem

# Even at six bytes a character, these and a conversation's name fit a push service's 4096 bytes.
BODY_CHARS, LINE_CHARS, LINES = 300, 70, 4
INBOX = "#/inbox"
NAMES = {
    "reminder": ("Reminder", "reminders"),
    "result": ("Result", "results"),
    "alert": ("Alert", "alerts"),
    "question": ("Approval needed", "approvals needed"),
    "reply": ("Reply", "replies"),
}


class PushMessage(Struct, frozen=True):
    title: str
    body: str
    place: str  # where in the page a tap leads
    tag: str  # sent again after a crash, it replaces itself
    unread: int

    def encoded(self) -> bytes:
        return msgspec.json.encode(self)


def trial_message(unread: int) -> PushMessage:
    return PushMessage("lodger", "Notifications work on this device.", INBOX, "test", unread)


def message_of(items: Sequence[InboxItem], unread: int) -> PushMessage:
    """One for all that came together, which is given oldest first."""
    first, tag = items[0], f"item-{items[0].id}"
    if len(items) == 1:
        title = "Something failed" if first.failed else NAMES[first.kind][0]
        return PushMessage(title, _words(first, BODY_CHARS), _place(first), tag, unread)
    kinds, failed = Counter(item.kind for item in items), sum(item.failed for item in items)
    title = f"{len(items)} {NAMES[first.kind][1] if len(kinds) == 1 else 'new messages'}"
    lines = "\n".join(_words(item, LINE_CHARS) for item in items[:LINES])
    return PushMessage(title + (f", {failed} failed" if failed else ""), lines, INBOX, tag, unread)


def _words(item: InboxItem, width: int) -> str:
    return storable(headline(plain(parse(item.text)), width))


def _place(item: InboxItem) -> str:
    return "#/approvals" if item.kind == "question" else f"#/chat/{quote(item.session_id, safe='')}"
