"""Turns a delivery into messages, files and speech, and sends them in that order."""

import asyncio
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from lodger import voice
from lodger.channels.chat.markup import ITALIC, Span, literal, plain
from lodger.channels.chat.splitting import messages_of, split
from lodger.channels.telegram import buttons
from lodger.channels.telegram.health import Health
from lodger.channels.telegram.inbox import current_session
from lodger.channels.telegram.refusals import Refusals, Step
from lodger.channels.telegram.sender import Sender
from lodger.channels.telegram.updates import Address
from lodger.config import Settings
from lodger.core.delivery import Delivery, Parcel
from lodger.core.errors import LodgerError
from lodger.core.events import Approval
from lodger.core.record import headline
from lodger.core.text import printable, storable
from lodger.safe_files import open_regular
from lodger.service.service import Service

MAX_REPLY_CHARS = 100_000  # a longer one goes as a file
MAX_FILE_BYTES = 50 * 2**20
LABEL_CHARS = 40
NOTHING = "(The reply was empty.)"


class TelegramCourier:
    def __init__(
        self, settings: Settings, service: Service, sender: Sender, health: Health
    ) -> None:
        self._settings, self._sender, self._health = settings, sender, health
        self._service, self._store = service, service.store
        self._refusals = Refusals(sender, health)

    async def deliver(self, parcel: Parcel, mark_sent: Callable[[int], None]) -> None:
        address, delivery = Address.of(parcel.route), parcel.delivery
        if delivery.approval:
            steps = self._question(address, delivery.approval)
        else:
            steps = await self._reply(address, delivery)
        for number, step in enumerate(steps[parcel.parts_sent :], parcel.parts_sent + 1):
            if not await self._refusals.see_through(address, step, parcel.attempts):
                if delivery.approval:
                    return  # no buttons under a command that was not shown whole
                if not delivery.session_id:  # such as a command's answer, which no log holds yet
                    session_id = current_session(self._store, address)
                    self._service.notify(session_id, "", delivery.text.replace(literal(""), ""))
            mark_sent(number)

    def _question(self, address: Address, approval: Approval) -> list[Step]:
        stored = self._store.approvals.find(approval.id)
        if not stored or stored.state != "pending" or approval.expires <= self._store.clock():
            return []
        keyboard = buttons.keyboard(approval, always=bool(stored.rules))
        parts = self._labelled(address, approval.session_id, split(buttons.question(approval)))
        return [
            Step(
                partial(self._sender.message, address, p, keyboard if p is parts[-1] else None),
                "a request for approval",
                "Answer it on the web page, or with `lodger approvals`.",
            )
            for p in parts
        ]

    async def _reply(self, address: Address, delivery: Delivery) -> list[Step]:
        text, too_long = delivery.text, len(delivery.text) > MAX_REPLY_CHARS
        parts = await asyncio.to_thread(messages_of, text[:MAX_REPLY_CHARS])
        parts = parts[: 1 if too_long else None]
        if not (parts or delivery.files):
            parts = [[Span(NOTHING)]]
        session_id = delivery.session_id or current_session(self._store, address)
        kept = (
            f"The whole text is on the web page, and in `lodger conversations export {session_id}`."
        )
        steps = [
            Step(
                partial(self._sender.message, address, part),
                f"part {number} of a reply" if len(parts) > 1 else "a reply",
                kept,
                plain(part),
            )
            for number, part in enumerate(self._labelled(address, delivery.session_id, parts), 1)
        ]
        if too_long:
            whole = partial(self._sender.text_file, address, text, "The whole reply")
            steps.append(Step(whole, "a long reply", kept))
        for path in map(Path, delivery.files):
            name, place = headline(storable(path.name)), headline(storable(str(path.parent)), 200)
            steps.append(Step(partial(self._file, address, path), name, f"It is in {place}."))
        if delivery.spoken and self._settings.piper_voice and parts:
            words = "".join(s.text for part in parts for s in part if "<pre>" not in s.tags)
            steps.append(Step(partial(self._speech, address, words), "a spoken reply", kept))
        return steps

    def _labelled(
        self, address: Address, session_id: str, parts: list[list[Span]]
    ) -> list[list[Span]]:
        """The label moves no cut, so a retry finds the same parts even after a switch."""
        if not parts or session_id in ("", current_session(self._store, address)):
            return parts
        found = self._store.conversations.find(session_id)
        title = headline((found and found.title) or session_id, LABEL_CHARS)
        return [[Span(f"[{printable(title)}]", (ITALIC,)), Span("\n"), *parts[0]], *parts[1:]]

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
        await self._sender.text(address, f"Can't send {headline(name)}: {problem}.")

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
