"""Makes a message or a press of a room's event."""

import re
from typing import Any

import msgspec
from msgspec import structs

from lodger.channels.chat.incoming import Address, Attachment, Incoming, Message, Press, Quote
from lodger.channels.chat.transport import RefusedError
from lodger.channels.matrix.client import MatrixClient
from lodger.channels.matrix.events import Content, RoomEvent, read_event
from lodger.channels.matrix.rooms import chat_of, is_direct
from lodger.channels.matrix.words import mentions, with_slash, without_mention, words_of

FILES = ("m.file", "m.image", "m.audio", "m.video")
POLLS = ("m.poll.start", "org.matrix.msc3381.poll.start")
UNREAD_QUOTE = "(a message that can't be read)"


async def incoming(
    client: MatrixClient, room: Any, event: RoomEvent, welcome: bool
) -> Incoming | None:
    """None for what is not meant for lodger. Nothing is fetched unless the sender is `welcome`."""
    content, relation = event.content, event.content.relation
    if event.type == "m.reaction":
        return await _press(client, room, event, welcome)
    is_message = (event.type == "m.room.message" and content.msgtype) or event.type in POLLS
    if not (is_message or (event.type == "m.sticker" and content.body)):
        return None
    if relation.rel_type == "m.replace" or content.msgtype == "m.notice":  # notices are bots' talk
        return None
    quote = await _quote(client, room, relation.reply_to) if welcome and relation.reply_to else None
    group = not is_direct(room, event.sender)
    if group and not (mentions(content, client.user_id) or (quote and quote.from_bot)):
        return None
    message = Message(
        event.event_id,
        event.sender,
        Address(chat_of(room, event.sender), relation.thread),
        group=group,
        sender_name=room.user_name(event.sender) or "",
        reply_to=quote,
    )
    return _filled(message, event, client.user_id, room.user_name(client.user_id) or "")


def _filled(message: Message, event: RoomEvent, bot: str, bot_name: str) -> Message:
    content, text = event.content, words_of(event.content)
    if content.msgtype in FILES:
        message = structs.replace(message, attachments=(_attachment(content),))
        text = text if content.filename not in ("", text) else ""  # else it is the file's name
    elif place := re.match(r"geo:(-?[\d.]+),(-?[\d.]+)", content.geo_uri):
        text = f"Location: latitude {place[1]}, longitude {place[2]}"
    elif content.msgtype not in ("m.text", "m.emote") and event.type != "m.sticker":
        return structs.replace(message, unreadable=True)
    if content.forwarded is not None:
        return structs.replace(message, forwarded=text)
    return structs.replace(message, text=with_slash(without_mention(text, content, bot, bot_name)))


def _attachment(content: Content) -> Attachment:
    is_audio = content.msgtype == "m.audio"
    return Attachment(
        msgspec.json.encode(content.file or {"url": content.url}).decode(),
        content.filename or words_of(content) or "file",
        "file" if not is_audio else "audio" if content.voice is None else "voice",
        int(content.info.size),
        content.info.duration / 1000,
    )


async def _press(client: MatrixClient, room: Any, event: RoomEvent, welcome: bool) -> Press:
    """A reaction does not say which thread it is in; the message that it is on does."""
    on = event.content.relation
    target = await _fetch(client, room, on.event_id) if welcome and on.event_id else None
    address = Address(chat_of(room, event.sender), target.content.relation.thread if target else "")
    return Press(event.event_id, event.sender, address, emoji=on.key, message_id=on.event_id)


async def _quote(client: MatrixClient, room: Any, event_id: str) -> Quote:
    earlier = await _fetch(client, room, event_id)
    if not earlier:
        return Quote(UNREAD_QUOTE)
    sender = earlier.sender if earlier.content.forwarded is None else ""
    return Quote(words_of(earlier.content) or UNREAD_QUOTE, sender, sender == client.user_id)


async def _fetch(client: MatrixClient, room: Any, event_id: str) -> RoomEvent | None:
    try:
        raw = await client.get_json("v3", "rooms", room.room_id, "event", event_id)
    except RefusedError:
        return None
    return read_event(client.decrypted(room.room_id, raw) or raw)
