"""A whole conversation, for its owner to take away."""

from collections.abc import Iterator
from urllib.parse import quote

from msgspec import Struct

from lodger.core.markdown import code, fenced
from lodger.core.messages import Message
from lodger.core.record import TurnRecord, timestamp
from lodger.core.text import to_json
from lodger.store.conversations import Conversation
from lodger.store.store import Store
from lodger.store.timeline import TimelineEntry, TimelineFile, timeline

_VERSIONS = {
    "today": " (as it is today; there is no copy of it as it was sent)",
    "gone": " (not included: it is gone, and there is no copy of it)",
}


class Exported(Struct, frozen=True, rename="camel"):
    id: str
    title: str
    created: str
    turns: list[TurnRecord]
    messages: list[Message]  # as the model reads them
    side_tasks: list["Exported"]
    timeline: list[TimelineEntry]  # as its owner saw it
    replaced_messages: list[Message]  # those that a retry or an edit took from `messages`


def exported(store: Store, conversation: Conversation) -> Exported:
    records, entries = timeline(store, conversation.id)
    return Exported(
        conversation.id,
        conversation.title,
        timestamp(conversation.created),
        records,
        store.conversations.messages(conversation.id),
        [exported(store, side) for side in store.conversations.side_tasks(conversation.id)],
        entries,
        store.conversations.replaced_messages(conversation.id),
    )


def as_markdown(whole: Exported) -> str:
    parts = [f"# {whole.title or whole.id}", f"Conversation {whole.id}, begun {whole.created}"]
    statuses = {entry.turn_id: entry.status for entry in whole.timeline if entry.kind == "reply"}
    is_answering = False  # a turn's calls and its reply share a heading
    for entry in whole.timeline:
        if entry.kind in ("message", "notice") or not is_answering:
            parts.append(_heading(entry, statuses.get(entry.turn_id, entry.status)))
        is_answering = entry.kind == "call"
        parts += _content(entry)
    return "\n\n".join(parts) + "\n"


def _heading(entry: TimelineEntry, status: str) -> str:
    remarks = {
        "notice": entry.kind == "notice",
        status: entry.kind != "message" and status != "ok",
        "sent while lodger was working": entry.mid_turn,
        "stopped before it ran": entry.not_run,
        "not answered yet": entry.unanswered,
        "earlier version": entry.replaced,
    }
    who = {"message": f"You, {entry.ts}", "notice": f"lodger, {entry.ts}"}.get(entry.kind, "lodger")
    noted = "; ".join(remark for remark, applies in remarks.items() if applies)
    return f"## {who} ({noted})" if noted else f"## {who}"


def _content(entry: TimelineEntry) -> Iterator[str]:
    if call := entry.call:
        yield fenced(f"{call.name} {to_json(call.args)} ({call.status})\n{call.result}".rstrip())
    if entry.text.strip():
        yield entry.text
    if entry.files:
        verb = "Attached" if entry.kind == "message" else "Sent"
        yield "\n".join(f"- {verb}: {_named(file)}" for file in entry.files)


def _named(file: TimelineFile) -> str:
    name = code(file.path or file.name)
    link = f"[{code(file.name)}]({quote(file.saved_as)})" if file.saved_as else name
    return link + _VERSIONS.get(file.version, "")
