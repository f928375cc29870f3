"""Finds the conversation that a resent history belongs to.

After each reply, a digest of the history as the client will resend it points to its conversation.
A history goes on there once. Sent again, as after "regenerate" or an edit, it starts a branch.
"""

from collections.abc import Sequence

import msgspec
from msgspec import Struct, structs

from lodger.core.messages import AssistantMessage, Message, ToolResult, UserMessage
from lodger.core.receipt import without_receipt
from lodger.core.record import headline
from lodger.core.text import digest, to_json
from lodger.service.service import new_session_id
from lodger.store.store import Store

PREFIX = "openai.thread."


class Thread(Struct, frozen=True, array_like=True):
    session_id: str
    continued: bool = False


class Threads:
    def __init__(self, store: Store, user: str) -> None:
        self._store, self._user = store, user

    def conversation_for(self, system: str, past: Sequence[Message]) -> str:
        store, key = self._store, self._key(past)
        stored = store.state.get(key)
        thread = msgspec.json.decode(stored, type=Thread) if stored else None
        source = store.conversations.find(thread.session_id) if thread else None
        if thread and source and not thread.continued:
            store.state.set(key, to_json(Thread(source.id, continued=True)))
            return source.id
        # Nobody knows what shaped replies that this lodger never gave.
        tainted = source.tainted if source else any(map(_is_foreign, past))
        return self._branch(system, past, tainted)

    def remember(self, history: Sequence[Message], session_id: str) -> None:
        self._store.state.set(self._key(history), to_json(Thread(session_id)))

    def _branch(self, system: str, past: Sequence[Message], tainted: bool) -> str:
        conversations, session_id = self._store.conversations, new_session_id()
        messages = [_as_heard(message) for message in past]
        if system:  # the agent's own system prompt never changes
            messages[:0] = [UserMessage(system, origin="lodger"), AssistantMessage("Understood.")]
        if messages:
            asked = (m.text for m in past if isinstance(m, UserMessage) and m.origin == "user")
            with self._store.transaction():
                conversations.ensure(session_id, headline(next(asked, ""), 60))
                conversations.append(session_id, 0, messages)
                conversations.change(session_id, tainted=tainted)
        return session_id

    def _key(self, history: Sequence[Message]) -> str:
        """Without the system prompt, into which clients write the time."""
        words = [[type(message).__name__, message.text.split()] for message in history]
        return PREFIX + digest(to_json([self._user, words]), 32)


def _as_heard(message: Message) -> Message:
    """The model never sees a receipt, or it would learn to write one."""
    if not isinstance(message, AssistantMessage) or message.calls:
        return message
    return structs.replace(message, text=without_receipt(message.text) or "(No text.)")


def _is_foreign(message: Message) -> bool:
    return isinstance(message, AssistantMessage | ToolResult) or bool(message.images)
