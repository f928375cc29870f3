"""The parts of Telegram's updates that lodger reads. Unknown fields are ignored."""

import hashlib
from typing import Any, Self

from msgspec import Struct, field

from lodger.core.messages import Json

CHANNEL = "telegram"
WANTED = ["message", "callback_query", "stopped_message_generation"]


class Address(Struct, frozen=True):
    """A chat, or one topic of it."""

    chat: int
    thread: int = 0

    @classmethod
    def of(cls, route: str) -> Self:
        return cls(*map(int, route.split(":")[1:3]))

    @property
    def route(self) -> str:
        return f"{CHANNEL}:{self.chat}" + (f":{self.thread}" if self.thread else "")

    @property
    def params(self) -> Json:
        return {"chat_id": self.chat} | ({"message_thread_id": self.thread} if self.thread else {})


class Part(Struct, frozen=True, omit_defaults=True):
    pass


class User(Part, frozen=True):
    id: int
    first_name: str = ""
    is_bot: bool = False


class Chat(Part, frozen=True):
    id: int
    type: str = "private"


class File(Part, frozen=True):
    file_id: str
    file_name: str = ""
    file_size: int = 0
    width: int = 0
    duration: float = 0


class Sticker(Part, frozen=True):
    emoji: str = ""


class Location(Part, frozen=True):
    latitude: float
    longitude: float


class Message(Part, frozen=True):
    chat: Chat
    message_id: int = 0
    date: int = 0
    sender: User | None = field(default=None, name="from")
    text: str = ""
    caption: str = ""
    entities: list[Json] = []
    message_thread_id: int = 0
    is_topic_message: bool = False
    media_group_id: str = ""
    forward_origin: Json | None = None
    reply_to_message: "Message | None" = None
    photo: list[File] = []
    document: File | None = None
    video: File | None = None
    audio: File | None = None
    voice: File | None = None
    video_note: File | None = None
    sticker: Sticker | None = None
    location: Location | None = None
    contact: Any = None
    poll: Any = None
    dice: Any = None
    story: Any = None

    @property
    def address(self) -> Address:
        # A thread id also marks a chain of replies, to which nothing can be sent.
        return Address(self.chat.id, self.message_thread_id if self.is_topic_message else 0)

    @property
    def words(self) -> str:
        return self.text or self.caption


class Press(Part, frozen=True):
    """Of a button under a message."""

    id: str
    sender: User = field(name="from")
    data: str = ""
    message: Message | None = None


class DraftStop(Part, frozen=True):
    chat: Chat
    draft_id: int


class Update(Part, frozen=True):
    update_id: int
    message: Message | None = None
    callback_query: Press | None = None
    stopped_message_generation: DraftStop | None = None

    @property
    def user_id(self) -> int | None:
        if self.stopped_message_generation:
            return self.stopped_message_generation.chat.id  # a private chat has its user's id
        source = self.message or self.callback_query
        return source.sender.id if source and source.sender else None

    @property
    def key(self) -> str:
        """The same when it is delivered again. Its id won't do: ids restart after an idle week."""
        message, press = self.message, self.callback_query
        facts = (
            self.update_id,
            message and (message.chat.id, message.message_id, message.date, message.words),
            press and press.id,
            self.stopped_message_generation and self.stopped_message_generation.draft_id,
        )
        return f"{CHANNEL}:{hashlib.sha256(ascii(facts).encode()).hexdigest()[:20]}"
