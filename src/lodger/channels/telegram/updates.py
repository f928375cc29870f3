"""The parts of Telegram's updates that lodger reads. Unknown fields are ignored."""

from typing import Any

from msgspec import Struct, field

from lodger.core.messages import Json
from lodger.core.text import digest

WANTED = ["message", "callback_query", "stopped_message_generation", "my_chat_member"]


class TelegramObject(Struct, frozen=True, omit_defaults=True):
    pass


class User(TelegramObject, frozen=True):
    id: int
    first_name: str = ""


class Chat(TelegramObject, frozen=True):
    id: int
    type: str = "private"


class TelegramFile(TelegramObject, frozen=True):
    file_id: str
    file_name: str = ""
    file_size: int = 0
    width: int = 0
    duration: float = 0


class Sticker(TelegramObject, frozen=True):
    emoji: str = ""


class Location(TelegramObject, frozen=True):
    latitude: float
    longitude: float


class TextQuote(TelegramObject, frozen=True):
    """The part of a message that a reply picks out."""

    text: str
    entities: list[Json] = []


class Task(TelegramObject, frozen=True):
    text: str
    text_entities: list[Json] = []
    completion_date: int = 0


class Checklist(TelegramObject, frozen=True):
    title: str
    title_entities: list[Json] = []
    tasks: list[Task] = []
    others_can_add_tasks: bool = False


class TelegramMessage(TelegramObject, frozen=True):
    chat: Chat
    message_id: int = 0
    date: int = 0
    sender: User | None = field(default=None, name="from")
    text: str = ""
    caption: str = ""
    entities: list[Json] = []
    caption_entities: list[Json] = []
    rich_message: Json | None = None
    checklist: Checklist | None = None
    message_thread_id: int = 0
    is_topic_message: bool = False
    media_group_id: str = ""
    forward_origin: Json | None = None
    reply_to_message: "TelegramMessage | None" = None
    quote: TextQuote | None = None
    external_reply: Json | None = None  # what is quoted comes from another chat
    photo: list[TelegramFile] = []
    document: TelegramFile | None = None
    video: TelegramFile | None = None
    audio: TelegramFile | None = None
    voice: TelegramFile | None = None
    video_note: TelegramFile | None = None
    sticker: Sticker | None = None
    location: Location | None = None
    contact: Any = None
    poll: Any = None
    dice: Any = None
    story: Any = None
    game: Any = None
    paid_media: Any = None

    @property
    def words(self) -> str:
        return self.text or self.caption


class CallbackQuery(TelegramObject, frozen=True):
    """Of a button under a message."""

    id: str
    sender: User = field(name="from")
    data: str = ""
    message: TelegramMessage | None = None


class DraftStop(TelegramObject, frozen=True):
    chat: Chat
    draft_id: int


class ChatMember(TelegramObject, frozen=True):
    status: str


class MembershipChange(TelegramObject, frozen=True):
    """The bot's own, in a chat."""

    chat: Chat
    sender: User = field(name="from")
    new_chat_member: ChatMember


class Update(TelegramObject, frozen=True):
    update_id: int
    message: TelegramMessage | None = None
    callback_query: CallbackQuery | None = None
    stopped_message_generation: DraftStop | None = None
    my_chat_member: MembershipChange | None = None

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
        return digest(ascii(facts), 20)
