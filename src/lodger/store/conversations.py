"""Conversations and their messages."""

from typing import Literal

import msgspec
from msgspec import Struct, structs
from sqlalchemy import bindparam, delete, insert, select, update

from lodger.core.errors import NotFoundError
from lodger.core.journal import Window
from lodger.core.messages import Message
from lodger.core.ports import Clock
from lodger.core.text import storable, to_json
from lodger.store.database import AnyRow, Database
from lodger.store.index import message_terms
from lodger.store.prepared import Prepared
from lodger.store.tables import commands, conversations, messages

ConversationKind = Literal["chat", "job", "subagent", "edits"]

_GET = Prepared(select(conversations).where(conversations.c.id == bindparam("session")))
_UPDATE = Prepared(update(conversations).where(conversations.c.id == bindparam("session")))
_APPEND = Prepared(insert(messages))
_MESSAGES = Prepared(
    select(messages.c.text, messages.c.body)
    .where(messages.c.session_id == bindparam("session"), messages.c.position >= bindparam("first"))
    .order_by(messages.c.position)
)
_message_decoder: msgspec.json.Decoder[Message] = msgspec.json.Decoder(Message)


class Conversation(Struct, frozen=True):
    id: str
    title: str
    kind: ConversationKind
    route: str  # where it began
    model: str  # chosen with /model; empty for the configured one
    tainted: bool
    window: Window
    created: float
    updated: float
    parent: str = ""  # the conversation that a side task belongs to


class Conversations:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db, self._clock = db, clock

    def ensure(
        self, session_id: str, title: str, kind: ConversationKind = "chat", route: str = ""
    ) -> None:
        found = self.find(session_id)
        if found is None:
            now = self._clock()
            row = {"id": session_id, "title": title, "kind": kind, "route": route, "model": ""}
            fresh = {"tainted": False, "context": "{}", "created": now, "updated": now}
            self._db.insert_new(conversations, row | fresh)
        elif title and not found.title:
            self.change(session_id, title=title)

    def find(self, session_id: str) -> Conversation | None:
        row = self._db.first(_GET, {"session": storable(session_id)})
        return _conversation(row) if row else None

    def get(self, session_id: str) -> Conversation:
        if found := self.find(session_id):
            return found
        raise NotFoundError(
            f"There is no conversation {session_id!r}. `lodger conversations list` shows them."
        )

    def recent(self, limit: int | None = 100, route: str | None = None) -> list[Conversation]:
        """The owner's own conversations, newest first."""
        query = select(conversations).where(conversations.c.kind == "chat")
        if route is not None:
            query = query.where(conversations.c.route == route)
        rows = self._db.rows(query.order_by(conversations.c.updated.desc()).limit(limit))
        return [_conversation(row) for row in rows]

    def change(self, session_id: str, **columns: object) -> None:
        self._db.change(_UPDATE, {"session": session_id, "updated": self._clock(), **columns})

    def rename(self, session_id: str, title: str) -> None:
        """Unlike `change`, this leaves it where it is in the list."""
        self._db.change(_UPDATE, {"session": session_id, "title": title})

    def delete(self, session_id: str) -> None:
        """With its messages, turns, records, archive and side tasks."""
        doomed = [self.get(session_id), *self.side_tasks(session_id)]
        ids = [each.id for each in doomed]
        with self._db.transaction():
            self._db.run(delete(commands).where(commands.c.session_id.in_(ids)))
            self._db.run(delete(conversations).where(conversations.c.id.in_(ids)))

    def side_tasks(self, session_id: str) -> list[Conversation]:
        """The conversations of its subagents, oldest first."""
        query = select(conversations).where(conversations.c.parent == storable(session_id))
        rows = self._db.rows(query.order_by(conversations.c.created))
        return [_conversation(row) for row in rows]

    def each(self) -> list[Conversation]:
        """Of every kind, newest first."""
        query = select(conversations).order_by(conversations.c.updated.desc())
        return [_conversation(row) for row in self._db.rows(query)]

    def messages(self, session_id: str, first: int = 0) -> list[Message]:
        rows = self._db.rows(_MESSAGES, {"session": session_id, "first": first})
        return [structs.replace(_message_decoder.decode(body), text=text) for text, body in rows]

    def replaced_messages(self, session_id: str) -> list[Message]:
        """Those that a retry or an edit took from the model. Other asides have no body."""
        own = (messages.c.session_id == session_id, messages.c.position < 0)
        query = select(messages.c.text, messages.c.body).where(*own, messages.c.body != "{}")
        rows = self._db.rows(query.order_by(messages.c.id))
        return [structs.replace(_message_decoder.decode(body), text=text) for text, body in rows]

    def append(self, session_id: str, position: int, new: list[Message], turn_id: int = 0) -> None:
        with self._db.transaction():
            for index, message in enumerate(new, position):
                role, text = str(message.__struct_config__.tag), storable(message.text)
                body = to_json(structs.replace(message, text=""))
                place = {"session_id": session_id, "position": index, "created": self._clock()}
                content = {"role": role, "text": text, "body": body, "turn_id": turn_id}
                self._db.add(_APPEND, place | content | {"terms": message_terms(role, text, body)})

    def cut(self, session_id: str, position: int) -> None:
        """Remove the messages from `position` on."""
        later = (messages.c.session_id == session_id, messages.c.position >= position)
        with self._db.transaction():
            self._db.run(delete(messages).where(*later))
            self.end_window_at(session_id, position)

    def end_window_at(self, session_id: str, position: int) -> None:
        """The model is to know nothing from `position` on, not even through a summary."""
        window = self.get(session_id).window
        if window.first > position:
            window = structs.replace(window, first=0, summary="")
        marks = {"trimmed": min(window.trimmed, position), "clipped": min(window.clipped, position)}
        self.change(session_id, context=to_json(structs.replace(window, **marks)))


def _conversation(row: AnyRow) -> Conversation:
    columns = row._asdict()
    return Conversation(window=msgspec.json.decode(columns.pop("context"), type=Window), **columns)
