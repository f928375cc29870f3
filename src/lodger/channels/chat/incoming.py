"""What a transport hears. These wait in the inbox, so a new field needs a default."""

from typing import Literal, Self
from urllib.parse import unquote

from msgspec import Struct


class Stored(Struct, frozen=True, omit_defaults=True):
    pass


class Address(Stored, frozen=True):
    """A chat, or one thread of it: all that is needed to send there."""

    chat: str
    thread: str = ""

    @classmethod
    def of(cls, route: str) -> Self:
        return cls(*map(unquote, route.split(":")[1:3]))

    def route(self, transport: str) -> str:
        ids = (self.chat, self.thread) if self.thread else (self.chat,)
        return ":".join([transport, *(i.replace("%", "%25").replace(":", "%3A") for i in ids)])


class Attachment(Stored, frozen=True):
    ref: str  # whatever `download` needs, even after a restart
    name: str = "file"
    kind: Literal["file", "voice", "audio"] = "file"  # voice is the sender's own speech
    size: int = 0
    seconds: float = 0


class Quote(Stored, frozen=True):
    """The message, or the part of it, that is being replied to."""

    text: str
    sender: str = ""  # empty if unknown, or if that message was itself forwarded
    from_bot: bool = False
    partial: bool = False  # the sender picked these words out


class Heard(Stored, frozen=True, tag_field="type"):
    id: str  # unique in the whole service, and the same when it is delivered again
    sender: str
    address: Address


class Message(Heard, frozen=True, tag="message"):
    text: str = ""  # what the sender typed, less the mention of the bot
    group: bool = False  # others can read this chat
    addressed: bool = True  # False for talk in a room that is not meant for the bot
    sender_name: str = ""
    attachments: tuple[Attachment, ...] = ()
    forwarded: str | None = None  # someone else's words; if set, recordings are theirs too
    reply_to: Quote | None = None
    album: str = ""  # messages in a row that share it make one turn
    unreadable: bool = False  # of a kind that lodger can't take in; the sender is told
    notice: str = ""  # said to the sender in place of an answer, such as why it can't be read


class Press(Heard, frozen=True, tag="press"):
    """An answer to a question: a button's `data`, or an `emoji` put on the message `message_id`."""

    data: str = ""
    emoji: str = ""
    message_id: str = ""
    ref: str = ""  # whatever `acknowledge` needs


class Stop(Heard, frozen=True, tag="stop"):
    """The stop button of a draft."""

    turn_id: int = 0


Incoming = Message | Press | Stop
