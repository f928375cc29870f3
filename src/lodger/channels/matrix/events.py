"""The parts of a room's events that lodger reads. Anyone in the room may have written them."""

from typing import Any

import msgspec
from msgspec import Struct, field

from lodger.core.messages import Json


class Target(Struct):
    event_id: str = ""


class Relation(Struct):
    rel_type: str = ""
    event_id: str = ""
    key: str = ""
    in_reply_to: Target = field(name="m.in_reply_to", default_factory=Target)
    is_falling_back: bool = False

    @property
    def thread(self) -> str:
        return self.event_id if self.rel_type == "m.thread" else ""

    @property
    def reply_to(self) -> str:
        """A message in a thread poses as a reply, for the sake of clients that have no threads."""
        return "" if self.thread and self.is_falling_back else self.in_reply_to.event_id


class Mentions(Struct):
    user_ids: list[str] = []


class FileInfo(Struct):
    size: float = 0
    duration: float = 0  # milliseconds


class Content(Struct):
    msgtype: str = ""
    body: str = ""
    formatted_body: str = ""
    filename: str = ""
    url: str = ""
    file: Json | None = None  # in place of `url`, with the key
    info: FileInfo = field(default_factory=FileInfo)
    geo_uri: str = ""
    session_id: str = ""
    relation: Relation = field(name="m.relates_to", default_factory=Relation)
    mentions: Mentions | None = field(name="m.mentions", default=None)
    voice: Any = field(name="org.matrix.msc3245.voice", default=None)
    forwarded: Any = field(name="com.famedly.app.forwarded", default=None)


class RoomEvent(Struct):
    type: str
    event_id: str
    sender: str
    content: Content


def read_event(raw: Json) -> RoomEvent:
    """One with malformed content is kept, as a message of no known kind."""
    try:
        return msgspec.convert(_without_nulls(raw), RoomEvent, strict=False)
    except msgspec.ValidationError:
        names = (str(raw.get(name)) for name in ("type", "event_id", "sender"))
        kind, event_id, sender = names
        return RoomEvent(kind, event_id, sender, Content(msgtype="malformed"))


def _without_nulls(value: Any, depth: int = 4) -> Any:
    if not (depth and isinstance(value, dict)):
        return value
    return {key: _without_nulls(each, depth - 1) for key, each in value.items() if each is not None}
