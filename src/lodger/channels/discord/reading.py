"""Discord's messages as the chat channel takes them."""

import re

import discord

from lodger.channels.chat.incoming import Address, Attachment, Message, Quote
from lodger.channels.discord.markdown import without_marks

ROOM = "#"  # before a channel's id. A thread is a channel; a bare id is a user's direct chat
WRITTEN = (discord.MessageType.default, discord.MessageType.reply)
HIDDEN = "(Discord does not show the bot this message.)"


def address_of(user_id: int, channel_id: int, in_room: bool) -> Address:
    return Address(f"{ROOM}{channel_id}" if in_room else str(user_id))


def is_for_bot(message: discord.Message, bot_id: int) -> bool:
    """A reply to the bot counts as a mention. @everyone does not."""
    if message.author.bot or message.webhook_id or message.type not in WRITTEN:
        return False
    if not _in_room(message):
        return True
    quoted = _quoted(message)
    return (
        any(user.id == bot_id for user in message.mentions)
        or any(_is_own_role(role, bot_id) for role in message.role_mentions)
        or (quoted is not None and quoted.author.id == bot_id)
    )


def is_hidden(message: discord.Message) -> bool:
    """Without the Message Content intent, a room's message comes empty unless it names the bot."""
    has_content = message.content or message.attachments or message.message_snapshots
    return _in_room(message) and not (has_content or message.stickers or message.poll)


def read(message: discord.Message, bot_id: int) -> Message:
    text, snapshots = _text(message, bot_id), message.message_snapshots
    attachments = tuple(_attachment(message, each) for each in attachments_of(message))
    forwarded = "\n\n".join(_words(each) for each in snapshots) if snapshots else None
    return Message(
        id=str(message.id),
        sender=str(message.author.id),
        address=address_of(message.author.id, message.channel.id, _in_room(message)),
        text=text,
        group=_in_room(message),
        sender_name=message.author.name,
        attachments=attachments,
        forwarded=forwarded,
        reply_to=_quote(message, bot_id),
        unreadable=not (message.content or attachments or forwarded),
    )


def attachments_of(message: discord.Message) -> list[discord.Attachment]:
    forwarded = [each for part in message.message_snapshots for each in part.attachments]
    return [*message.attachments, *forwarded]


def _in_room(message: discord.Message) -> bool:
    return not isinstance(message.channel, discord.DMChannel)


def _is_own_role(role: discord.Role, bot_id: int) -> bool:
    """Discord gives a bot a role of its own name, which is easily picked in its place."""
    return role.tags is not None and role.tags.bot_id == bot_id


def _text(message: discord.Message, bot_id: int) -> str:
    own = [f"<@!?{bot_id}>"]
    own += [role.mention for role in message.role_mentions if _is_own_role(role, bot_id)]
    text = re.sub(f"(?:{'|'.join(own)})[,:]? ?", "", message.content)
    # A display name is someone else's free text, which must not pass for the sender's words.
    names = {str(user.id): user.name for user in message.mentions}
    return re.sub(r"<@!?(\d+)>", lambda found: "@" + names.get(found[1], found[1]), text).strip()


def _words(part: discord.Message | discord.MessageSnapshot) -> str:
    cards = [text for embed in part.embeds for text in (embed.title, embed.description, embed.url)]
    return "\n".join(filter(None, [part.content, *cards]))


def _quoted(message: discord.Message) -> discord.Message | None:
    found = message.reference and not message.message_snapshots and message.reference.resolved
    return found if isinstance(found, discord.Message) else None


def _quote(message: discord.Message, bot_id: int) -> Quote | None:
    if (quoted := _quoted(message)) is None:
        return None
    if quoted.message_snapshots:
        return Quote("\n\n".join(map(_words, quoted.message_snapshots)))
    if quoted.author.id == bot_id:
        return Quote(without_marks(quoted.content), str(bot_id), from_bot=True)
    # A link's card is the words of its page, even under one's own message.
    text = quoted.content or _words(quoted) or (HIDDEN if is_hidden(quoted) else "")
    return Quote(text, str(quoted.author.id) if quoted.content else "") if text else None


def _attachment(message: discord.Message, file: discord.Attachment) -> Attachment:
    """Its signed address expires, so the reference is to its message."""
    is_sound = (file.content_type or "").startswith("audio/")
    return Attachment(
        ref=f"{message.channel.id}/{message.id}/{file.id}",
        name=file.filename,
        kind="voice" if file.is_voice_message() else "audio" if is_sound else "file",
        size=file.size,
        seconds=file.duration or 0,
    )
