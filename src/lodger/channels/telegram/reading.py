"""Makes one submission of a message or an album: its words, files, photos and speech."""

import asyncio
import re
from dataclasses import dataclass, field

from msgspec import structs

from lodger import voice
from lodger.app import App
from lodger.channels.chat.markup import literal
from lodger.channels.telegram.api import MAX_DOWNLOAD_BYTES, TOO_BIG, ApiError, BotApi
from lodger.channels.telegram.updates import File, Message
from lodger.channels.uploads import MAX_IMAGE_BYTES, save_upload, with_upload
from lodger.core.errors import LodgerError, TooLargeError, UsageError
from lodger.core.messages import Part
from lodger.core.record import headline
from lodger.core.text import storable
from lodger.core.turn import Submission

DOWNLOAD_WAITS = (0.5, 1, 2, 4, 8, 15, 30)
QUOTE_CHARS = 500
RECENT_CONVERSATIONS, RECENT_RECORDS = 5, 100  # in which a quoted reply of the bot is sought
UNSEEN = (
    f"That image is saved, but at over {MAX_IMAGE_BYTES >> 20} MiB the model can't look at it. "
    "Send it as a photo, which Telegram shrinks."
)
UNREADABLE = "I can't read that kind of message. Send text, a photo, a file or a voice message."


def own_words(message: Message, bot: str) -> str | None:
    """What the sender typed, less `@bot` after a command. None if it is for another bot."""
    if message.forward_origin is not None:
        return ""
    text = message.words
    if addressed := re.match(r"(/\w+)@(\w+)", text):
        if bot and addressed[2].lower() != bot.lower():
            return None
        text = addressed[1] + text[addressed.end() :]
    return "/help" if re.fullmatch(r"(?i)/start(\s.*)?", text) else text


@dataclass
class Reading:
    app: App
    api: BotApi
    submission: Submission
    echoes: list[str] = field(default_factory=list)  # Markdown, for the sender

    async def add(self, message: Message, words: str) -> None:
        self._say(words)
        if message.forward_origin is not None:
            self._cite("Forwarded message", Part(message.words, "stranger"))
        if recording := message.voice or message.video_note or message.audio:
            await self._listen(message, recording)
        elif message.photo:
            small = [size for size in message.photo if size.file_size <= MAX_IMAGE_BYTES]
            best = max(small or message.photo, key=lambda size: (size.width, size.file_size))
            self._keep("photo.jpg", await self._download(best))
        elif file := message.document or message.video:
            name = file.file_name or ("video.mp4" if message.video else "file")
            self._keep(name, await self._download(file))
        elif message.sticker:
            self._say(message.sticker.emoji or "(a sticker)")
        elif place := message.location:
            self._say(f"Location: latitude {place.latitude}, longitude {place.longitude}")
        elif message.contact or message.poll or message.dice or message.story:
            raise UsageError(UNREADABLE)
        if message.reply_to_message and not words.startswith("/") and self.has_content:
            self._quote(message.reply_to_message)

    @property
    def has_content(self) -> bool:
        return bool(self.submission.text.strip() or self.submission.uploads)

    async def _listen(self, message: Message, recording: File) -> None:
        voice.check_ready(recording.duration)
        data = await self._download(recording)
        heard = await voice.in_background(voice.transcribe, self.app.settings, data)
        self.echoes.append(f"Heard: {literal(heard)}")
        if message.audio or message.forward_origin is not None:
            self._cite("Transcript of a recording", Part(heard, "stranger"))
        else:
            self._say(heard)
            self.submission = structs.replace(self.submission, spoken=True)

    def _quote(self, earlier: Message) -> None:
        words, sender = headline(earlier.words, QUOTE_CHARS), earlier.sender
        settings = self.app.settings
        if not sender or earlier.forward_origin is not None:
            part = Part(words, "stranger")
        elif str(sender.id) == settings.telegram_token.partition(":")[0]:
            part = Part(words, "lodger", self._was_trusted(words))
        elif sender.id in settings.telegram_users:
            part = Part(words, "owner", trusted=True)
        else:
            part = Part(words, "stranger")
        self._cite("In reply to", part)

    def _was_trusted(self, words: str) -> bool:
        """The bot's own message may be a job's report on a stranger's page."""
        store, session_id = self.app.store, self.submission.session_id
        in_chat = store.conversations.recent(RECENT_CONVERSATIONS, self.submission.route)
        sessions = {session_id, *(conversation.id for conversation in in_chat)}
        records = (r for each in sessions for r in store.records.last(RECENT_RECORDS, each))
        quoted = _words(re.sub(r"\w*…$", "", words))  # less a word that the cut fell in
        return any(record.trusted and quoted <= _words(record.response) for record in records)

    def _say(self, words: str) -> None:
        self._append(Part(words, "owner", trusted=True))

    def _cite(self, heading: str, part: Part) -> None:
        if lines := [f"> {line}" for line in part.text.splitlines()]:
            self._append(structs.replace(part, text="\n".join([f"{heading}:", *lines])))

    def _append(self, part: Part) -> None:
        if text := self.app.redact(storable(part.text)):
            parts = (*self.submission.parts, structs.replace(part, text=text))
            whole = "\n\n".join(each.text for each in parts)
            self.submission = structs.replace(self.submission, text=whole, parts=parts)

    def _keep(self, name: str, data: bytes) -> None:
        path = save_upload(self.app.settings.workspace, name, data)
        try:
            self.submission = with_upload(self.submission, path, data)
        except TooLargeError:
            self.submission = with_upload(self.submission, path, b"")
            self.echoes.append(UNSEEN)

    async def _download(self, file: File) -> bytes:
        if file.file_size > MAX_DOWNLOAD_BYTES:
            raise TooLargeError(TOO_BIG)
        waits = list(DOWNLOAD_WAITS)
        while True:
            try:
                return await self.api.download(file.file_id)
            except ApiError as error:
                if error.says("too big"):
                    raise TooLargeError(TOO_BIG) from None
                if not (error.passing and waits):
                    raise LodgerError(f"Can't fetch your file. {error}. Send it again.") from None
                await asyncio.sleep(max(waits.pop(0), error.retry_after or 0))


def _words(text: str) -> set[str]:
    """What Markdown and Telegram's plain text of it have in common."""
    return set(re.findall(r"[^\W_]+", text))
