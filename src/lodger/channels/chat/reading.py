"""Makes one submission of a message or an album, and says whose words each part is."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from msgspec import structs

from lodger import voice
from lodger.app import App
from lodger.channels.chat.incoming import Attachment, Message, Quote
from lodger.channels.chat.markup import literal
from lodger.channels.chat.transport import Transport, TransportError, calling
from lodger.channels.photos import photo_for_model
from lodger.channels.uploads import save_upload, with_upload
from lodger.core.errors import LodgerError, TooLargeError, UsageError
from lodger.core.messages import Part
from lodger.core.record import headline
from lodger.core.text import storable
from lodger.core.turn import Submission

DOWNLOAD_WAITS = (0.5, 1, 2, 4, 8, 15, 30)
QUOTE_CHARS, CHOSEN_QUOTE_CHARS = 500, 2000
RECENT_CONVERSATIONS, RECENT_RECORDS = 5, 100  # in which a quoted reply of the bot is sought
UNSEEN = "The file is saved, but the model can't look at it."
UNREADABLE = "I can't read that kind of message. Send text, a photo, a file or a voice message."


@dataclass
class SubmissionBuilder:
    app: App
    transport: Transport
    title: str  # of the chat app
    is_own: Callable[[str], bool]  # whether a user's id is the sender's, or another of theirs
    submission: Submission
    echoes: list[str] = field(default_factory=list)  # Markdown, for the sender

    async def add(self, message: Message) -> None:
        if message.notice or message.unreadable:
            raise UsageError(message.notice or UNREADABLE)
        self._say(message.text)
        if message.forwarded is not None:
            self._cite("Forwarded message", Part(message.forwarded, "stranger"))
        for attachment in message.attachments:
            if attachment.kind == "file":
                await self._keep(attachment.name, await self._download(attachment))
            else:
                await self._listen(attachment, message.forwarded is None)
        if message.reply_to and not message.text.startswith("/") and self.has_content:
            self._quote(message.reply_to)

    @property
    def has_content(self) -> bool:
        return bool(self.submission.text.strip() or self.submission.uploads)

    async def _listen(self, recording: Attachment, first_hand: bool) -> None:
        voice.check_ready(recording.seconds)
        data = await self._download(recording)
        heard = await voice.in_background(voice.transcribe, self.app.settings, data)
        self.echoes.append(f"Heard: {literal(heard)}")
        if first_hand and recording.kind == "voice":
            self._say(heard)
            self.submission = structs.replace(self.submission, spoken=True)
        else:
            self._cite("Transcript of a recording", Part(heard, "stranger"))

    def _quote(self, quote: Quote) -> None:
        words = headline(quote.text, CHOSEN_QUOTE_CHARS if quote.partial else QUOTE_CHARS)
        if quote.from_bot:
            part = Part(words, "lodger", self._was_trusted(words))
        elif quote.sender and self.is_own(quote.sender):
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

    async def _keep(self, name: str, data: bytes) -> None:
        """An unfit image is no reason to drop the words, or the rest of an album."""
        path = await asyncio.to_thread(save_upload, self.app.settings.workspace, name, data)
        try:
            photo = await asyncio.to_thread(photo_for_model, path.rpartition("/")[2], data)
        except UsageError as error:
            photo = None
            self.echoes.append(f"{UNSEEN} {literal(str(error))}")
        self.submission = with_upload(self.submission, path, photo)

    async def _download(self, attachment: Attachment) -> bytes:
        most, waits = self.transport.limits.download_bytes, list(DOWNLOAD_WAITS)
        while attachment.size <= most:
            try:
                with calling(self.app.redact):
                    return await self.transport.download(attachment)
            except TooLargeError:
                break
            except TransportError as error:
                if not (error.passing and waits):
                    cause = str(error).rstrip(".")
                    raise LodgerError(f"Can't fetch your file. {cause}. Send it again.") from None
                await asyncio.sleep(max(waits.pop(0), error.retry_after or 0))
        raise TooLargeError(
            f"From {self.title}, lodger can download {most / 2**20:.3g} MB at most. "
            "Use the web page, or copy the file into the workspace."
        )


def _words(text: str) -> set[str]:
    """What Markdown and a chat app's plain text of it have in common."""
    return set(re.findall(r"[^\W_]+", text))
