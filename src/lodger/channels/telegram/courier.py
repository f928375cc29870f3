"""Turns a delivery into messages, files and speech, and sends them in that order."""

import os
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from lodger import voice
from lodger.channels.telegram import buttons
from lodger.channels.telegram.api import ApiError, Files
from lodger.channels.telegram.health import Health
from lodger.channels.telegram.inbox import current_session
from lodger.channels.telegram.markup import ITALIC, Span
from lodger.channels.telegram.sender import Sender
from lodger.channels.telegram.splitting import messages_of, split
from lodger.channels.telegram.updates import Address
from lodger.config import Settings
from lodger.core.delivery import Delivery, Parcel, UndeliverableError
from lodger.core.errors import LodgerError
from lodger.core.events import Approval
from lodger.core.record import headline
from lodger.core.text import storable
from lodger.safe_files import open_regular
from lodger.store.store import Store

MAX_REPLY_CHARS = 100_000  # a longer one goes as a file
MAX_FILE_BYTES = 50 * 2**20
LABEL_CHARS = 40
NOTHING = "(The reply was empty.)"

Step = Callable[[], Awaitable[None]]


class TelegramCourier:
    def __init__(self, settings: Settings, store: Store, sender: Sender, health: Health) -> None:
        self._settings, self._store, self._sender, self._health = settings, store, sender, health

    async def deliver(self, parcel: Parcel, mark_sent: Callable[[int], None]) -> None:
        address, delivery = Address.of(parcel.route), parcel.delivery
        if delivery.approval:
            steps = self._question(address, delivery.approval)
        else:
            steps = self._reply(address, delivery)
        for number, step in enumerate(steps[parcel.parts_sent :], parcel.parts_sent + 1):
            try:
                await step()
            except ApiError as error:
                if error.code != 400:
                    raise
                await self._say(address, f"Part {number} of the reply is missing. {error}.")
            mark_sent(number)

    def _question(self, address: Address, approval: Approval) -> list[Step]:
        stored = self._store.approvals.find(approval.id)
        if not stored or stored.state != "pending" or approval.expires <= self._store.clock():
            return []
        keyboard = buttons.keyboard(approval, always=bool(stored.rules))
        parts = self._labelled(address, approval.session_id, split(buttons.question(approval)))
        send = self._sender.message
        return [partial(send, address, p, keyboard if p is parts[-1] else None) for p in parts]

    def _reply(self, address: Address, delivery: Delivery) -> list[Step]:
        text, too_long = delivery.text, len(delivery.text) > MAX_REPLY_CHARS
        parts = messages_of(text[:MAX_REPLY_CHARS])[: 1 if too_long else None]
        if not (parts or delivery.files):
            parts = [[Span(NOTHING)]]
        steps: list[Step] = [
            partial(self._sender.message, address, part, None)
            for part in self._labelled(address, delivery.session_id, parts)
        ]
        if too_long:
            whole: Files = {"document": ("reply.md", text.encode())}
            caption = {"caption": "The whole reply"}
            steps.append(partial(self._sender.send, "sendDocument", address, caption, whole))
        steps += (partial(self._file, address, Path(path)) for path in delivery.files)
        if delivery.spoken and self._settings.piper_voice and parts:
            words = "".join(s.text for part in parts for s in part if "<pre>" not in s.tags)
            steps.append(partial(self._speech, address, words))
        return steps

    def _labelled(
        self, address: Address, session_id: str, parts: list[list[Span]]
    ) -> list[list[Span]]:
        """The label moves no cut, so a retry finds the same parts even after a switch."""
        if not parts or session_id in ("", current_session(self._store, address)):
            return parts
        found = self._store.conversations.find(session_id)
        title = headline((found and found.title) or session_id, LABEL_CHARS)
        return [[Span(f"[{title}]", (ITALIC,)), Span("\n"), *parts[0]], *parts[1:]]

    async def _file(self, address: Address, path: Path) -> None:
        name = storable(path.name)
        try:
            with open_regular(path) as file:
                size = os.fstat(file.fileno()).st_size
                if 0 < size <= MAX_FILE_BYTES:
                    await self._sender.send("sendDocument", address, {}, {"document": (name, file)})
                    return
            problem = f"it is over {MAX_FILE_BYTES >> 20} MB" if size else "it is empty"
        except OSError as error:
            problem = error.strerror or str(error)
        except ApiError as error:
            if error.code not in (400, 413):
                raise
            problem = str(error)
        await self._say(address, f"Can't send {headline(name)}: {problem}.")

    async def _speech(self, address: Address, words: str) -> None:
        """The text has arrived, so a failure here is only for `status`."""
        if not words.strip():
            return
        try:
            sound = await voice.in_background(voice.speak, self._settings, words)
            await self._sender.send("sendVoice", address, {}, {"voice": ("reply.ogg", sound)})
        except LodgerError as error:
            self._health.failed("speech", str(error))
        else:
            self._health.recovered("speech")

    async def _say(self, address: Address, text: str) -> None:
        try:
            await self._sender.message(address, [Span(text)], None)
        except ApiError as error:
            if error.code == 400:
                raise UndeliverableError(str(error)) from None
            raise
