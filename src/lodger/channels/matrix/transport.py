"""Matrix as the chat channel sees it."""

import asyncio
import json
import re
from contextlib import suppress
from functools import partial

from lodger.channels.chat.incoming import Address, Attachment
from lodger.channels.chat.markup import Span, plain, to_html
from lodger.channels.chat.transport import (
    Limits,
    Link,
    Outgoing,
    RefusedError,
    Transport,
    TransportError,
    Upload,
    key_of,
)
from lodger.channels.matrix import media
from lodger.channels.matrix.client import MatrixClient
from lodger.channels.matrix.listener import RoomListener
from lodger.channels.matrix.rooms import Rooms
from lodger.channels.matrix.session import MatrixSession
from lodger.channels.uploads import MAX_UPLOAD_BYTES
from lodger.core.messages import Json

MESSAGE = "m.room.message"
TYPING_MILLISECONDS = 8000


class Matrix(Transport):
    limits = Limits(
        # An event has 64 KiB. An edit holds the text twice, and encryption adds a third.
        text=20_000,
        upload_bytes=100 * 2**20,
        download_bytes=MAX_UPLOAD_BYTES,
        answers="reactions",
        command_mark="!",
        # By default Synapse allows ten events at once, and then one every five seconds.
        edit_seconds=5,
        typing_seconds=6,
    )

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._session = MatrixSession(link.settings, link.folder)
        self._rooms = Rooms(self._session)
        self._typing_in: set[str] = set()

    async def listen(self) -> None:
        async with self._session.client() as client:
            await RoomListener(self.link, self._session, client, self.send).run()

    async def download(self, attachment: Attachment) -> bytes:
        async with self._session.client() as client:
            return await media.download(client, attachment.ref, self.limits.download_bytes)

    async def send(self, address: Address, message: Outgoing) -> str:
        async with self._session.client() as client:
            room_id, thread = await self._rooms.find(client, address)
            content = _content(message) | _in_thread(thread)
            event_id = await client.post(room_id, MESSAGE, content, message.key)
            for choice in message.choices:
                relation = {"rel_type": "m.annotation", "event_id": event_id, "key": choice.emoji}
                with suppress(RefusedError):  # it is there already, or the reader can add it
                    key = key_of(message.key, choice.emoji)
                    await client.post(room_id, "m.reaction", {"m.relates_to": relation}, key)
            if not message.preview:
                await self._stop_typing(client, room_id)
            return event_id

    async def upload(self, address: Address, upload: Upload) -> None:
        async with self._session.client() as client:
            room_id, thread = await self._rooms.find(client, address)
            content = await media.upload(client, upload, client.rooms[room_id].encrypted)
            content |= {"m.mentions": {}, **_in_thread(thread)}
            await client.post(room_id, MESSAGE, content, upload.key)

    def size(self, spans: list[Span]) -> int:
        return len(json.dumps(plain(spans))) + len(json.dumps(_html(spans)))

    async def edit(self, address: Address, message_id: str, message: Outgoing) -> None:
        new = _content(message)
        relation = {"rel_type": "m.replace", "event_id": message_id}
        content = new | {"m.new_content": new, "m.relates_to": relation}
        async with self._session.client() as client:
            room_id, _ = await self._rooms.find(client, address, create=False)
            await client.post(room_id, MESSAGE, content, key_of(message_id, message.key, new))

    async def delete(self, address: Address, message_id: str) -> None:
        async with self._session.client() as client:
            room_id, _ = await self._rooms.find(client, address, create=False)
            redact = partial(client.room_redact, room_id, message_id, tx_id=key_of(message_id))
            try:
                await redact()
            except TransportError as error:
                if error.retry_after is None:
                    raise
                await asyncio.sleep(error.retry_after)  # else the preview would stay on show
                await redact()

    async def typing(self, address: Address) -> None:
        async with self._session.client() as client:
            room_id, _ = await self._rooms.find(client, address, create=False)
            self._typing_in.add(room_id)
            await client.room_typing(room_id, timeout=TYPING_MILLISECONDS)

    def invitation(self, bot: str, code: str) -> str:
        return f"Start a direct chat with {bot}. Once it has joined, send the code {code} there."

    async def aclose(self) -> None:
        await self._session.aclose()

    async def _stop_typing(self, client: MatrixClient, room_id: str) -> None:
        """A message does not end it here, as it does elsewhere."""
        if room_id in self._typing_in:
            self._typing_in.remove(room_id)
            with suppress(TransportError):
                await client.room_typing(room_id, typing_state=False)


def _content(message: Outgoing) -> Json:
    return {
        "msgtype": "m.notice" if message.preview else "m.text",  # a notice makes no sound
        "body": plain(message.spans),
        "format": "org.matrix.custom.html",
        "formatted_body": _html(message.spans),
        "m.mentions": {},  # so that "@room" or a name in the text pings nobody
    }


def _html(spans: list[Span]) -> str:
    """Outside `<pre>`, HTML would fold new lines and indents into one space."""
    pieces = re.split(r"(?s)(<pre>.*?</pre>)\n{0,2}", to_html(spans))
    for at in range(0, len(pieces), 2):
        indented = re.sub(r"(?m)^ +", lambda found: "\xa0" * len(found[0]), pieces[at])
        pieces[at] = indented.replace("\n", "<br>")
    return "".join(pieces)


def _in_thread(thread: str) -> Json:
    relation = {"rel_type": "m.thread", "event_id": thread, "is_falling_back": True}
    return {"m.relates_to": relation | {"m.in_reply_to": {"event_id": thread}}} if thread else {}
