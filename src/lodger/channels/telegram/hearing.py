"""Reads an update as what the chat channel takes in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from lodger.channels.chat import incoming
from lodger.channels.chat.incoming import Address, Attachment, Incoming, Quote
from lodger.channels.photos import MAX_IMAGE_BYTES
from lodger.channels.telegram.updates import TelegramFile, TelegramMessage, Update
from lodger.channels.telegram.wording import media_in, with_addresses, words_of
from lodger.core.text import to_json


@dataclass
class Bot:
    id: str
    name: str = ""  # it tells our commands from another bot's, but nothing hangs on it


def heard_in(update: Update, bot: Bot) -> Incoming | None:
    if press := update.callback_query:
        address = Address(str(press.message.chat.id if press.message else press.sender.id))
        data = press.data or "?"
        return incoming.Press(update.key, str(press.sender.id), address, data, ref=to_json(press))
    if stop := update.stopped_message_generation:
        chat = str(stop.chat.id)  # a private chat has its user's id
        return incoming.Stop(update.key, chat, Address(chat), stop.draft_id)
    message = update.message
    if not (message and message.sender):
        return None
    words = "\n\n".join(filter(None, (words_of(message), _token(message))))
    forwarded = message.forward_origin is not None
    text = "" if forwarded else _own_words(words, bot.name)
    attachments = tuple(_attachments(message))
    odd = message.contact or message.poll or message.dice or message.story
    blank = message.rich_message is not None and not (words or attachments)
    # A thread id also marks a chain of replies, to which nothing can be sent.
    thread = message.message_thread_id if message.is_topic_message else 0
    return incoming.Message(
        update.key,
        str(message.sender.id),
        Address(str(message.chat.id), str(thread or "")),
        text=text or "",
        group=message.chat.id < 0,
        addressed=text is not None,
        sender_name=message.sender.first_name,
        attachments=attachments,
        forwarded=words if forwarded else None,
        reply_to=_quote(message, bot),
        album=message.media_group_id,
        unreadable=bool(odd or message.game or message.paid_media or blank),
    )


def _own_words(text: str, bot: str) -> str | None:
    """Less `@bot` after a command, or before anything. None if it is for another bot."""
    if addressed := re.match(r"(/\w+)@(\w+)", text):
        if bot and addressed[2].lower() != bot.lower():
            return None
        text = addressed[1] + text[addressed.end() :]
    elif bot:
        text = re.sub(rf"(?i)^@{re.escape(bot)}[,:]?\s+(?=\S)", "", text)
    if started := re.fullmatch(r"(?i)/start(\s.*)?", text):
        return f"/help{started[1] or ''}"  # a pairing link puts its code here
    return text


def _token(message: TelegramMessage) -> str:
    if message.sticker:
        return message.sticker.emoji or "(a sticker)"
    place = message.location
    return f"Location: latitude {place.latitude}, longitude {place.longitude}" if place else ""


def _quote(message: TelegramMessage, bot: Bot) -> Quote | None:
    earlier, part = message.reply_to_message, message.quote
    if part:
        text = with_addresses(part.text, part.entities)
    elif earlier:
        text = words_of(earlier)
    else:
        return None
    author = _author(earlier) if earlier and not message.external_reply else ""
    return Quote(text, author, from_bot=author == bot.id, partial=part is not None)


def _author(message: TelegramMessage) -> str:
    """Nobody, if others may have written it."""
    shared = message.checklist and message.checklist.others_can_add_tasks
    if message.forward_origin is not None or shared or not message.sender:
        return ""
    return str(message.sender.id)


def _attachments(message: TelegramMessage) -> Iterator[Attachment]:
    if recording := message.voice or message.video_note:
        yield _attachment("voice", [recording])
    elif message.audio:
        yield _attachment("audio", [message.audio])
    elif message.photo:
        yield _attachment("photo", message.photo)
    elif file := message.document or message.video:
        yield _attachment("video" if message.video else "document", [file])
    for kind, media in media_in((message.rich_message or {}).get("blocks")):
        sizes = msgspec.convert(
            media if kind == "photo" else [media], list[TelegramFile], strict=False
        )
        yield _attachment(kind, sizes)


def _attachment(kind: str, sizes: list[TelegramFile]) -> Attachment:
    small = [size for size in sizes if size.file_size <= MAX_IMAGE_BYTES]
    file = max(small or sizes, key=lambda size: (size.width, size.file_size))
    usual = {"photo": "photo.jpg", "video": "video.mp4", "animation": "video.mp4"}.get(kind, "file")
    return Attachment(
        file.file_id,
        file.file_name or usual,
        "voice" if kind == "voice" else "audio" if kind in ("audio", "voice_note") else "file",
        file.file_size,
        file.duration,
    )
