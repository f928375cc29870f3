"""A whole conversation, for the owner to take away."""

import re

from msgspec import Struct

from lodger.core.messages import Message
from lodger.core.record import TurnRecord, timestamp
from lodger.store.conversations import Conversation
from lodger.store.database import to_json
from lodger.store.store import Store


class Exported(Struct, frozen=True, rename="camel"):
    id: str
    title: str
    created: str
    turns: list[TurnRecord]
    messages: list[Message]
    side_tasks: list["Exported"]


def exported(store: Store, conversation: Conversation) -> Exported:
    return Exported(
        conversation.id,
        conversation.title,
        timestamp(conversation.created),
        list(store.records.each(conversation.id)),
        store.conversations.messages(conversation.id),
        [exported(store, side) for side in store.conversations.side_tasks(conversation.id)],
    )


def as_markdown(whole: Exported) -> str:
    parts = [f"# {whole.title or whole.id}", f"Conversation {whole.id}, begun {whole.created}"]
    for turn in whole.turns:
        if turn.status == "checkpoint_reached":
            continue
        if turn.user_input:
            parts += [f"## You, {turn.ts}", turn.user_input]
        if turn.answered_with is None:
            parts.append("## lodger" if turn.status == "ok" else f"## lodger ({turn.status})")
            parts += [
                _fenced(f"{call.name} {to_json(call.args)} ({call.status})\n{call.result}")
                for call in turn.tool_calls
            ]
            parts.append(turn.response)
    return "\n\n".join(parts) + "\n"


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text.rstrip()}\n{fence}"
