"""Sends through a transport: within its limits, with its pauses, and with a note of its faults."""

import asyncio
import io
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from lodger.channels.chat.health import TransportHealth
from lodger.channels.chat.incoming import Address, Press
from lodger.channels.chat.markup import Span, plain
from lodger.channels.chat.splitting import messages_of, split
from lodger.channels.chat.transport import (
    Outgoing,
    Transport,
    TransportError,
    Upload,
    calling,
    key_of,
)
from lodger.core.delivery import UndeliverableError
from lodger.core.errors import LodgerError
from lodger.core.secrets import Redactor
from lodger.core.text import printable

SPARE_UNITS = 146  # for a conversation's label, or a question's outcome
SHORTEST_HOLD = 0.05

T = TypeVar("T")


class Sender:
    def __init__(self, transport: Transport, health: TransportHealth, redact: Redactor) -> None:
        self.transport, self.health, self._redact = transport, health, redact
        self._held: dict[str, float] = {}  # by chat: when its flood wait ends

    @property
    def most_units(self) -> int:
        return self.transport.limits.text - SPARE_UNITS

    def split(self, spans: list[Span]) -> list[list[Span]]:
        return split(spans, self.most_units, self.transport.size)

    async def messages_of(self, markdown: str) -> list[list[Span]]:
        return await asyncio.to_thread(messages_of, markdown, self.most_units, self.transport.size)

    async def message(self, address: Address, message: Outgoing) -> str:
        """If its markup is refused, it goes plain. Returns the id of the last message sent."""
        try:
            return await self._send(address, lambda: self.transport.send(address, message))
        except TransportError as error:
            if not (error.blames_content and any(span.tags for span in message.spans)):
                raise
        *pieces, last = self.split([Span(plain(message.spans))])  # its addresses make it longer
        for number, piece in enumerate(pieces):
            await self.message(address, Outgoing(piece, key_of(message.key, "plain", number)))
        return await self.message(address, replace(message, spans=last, key=key_of(message.key)))

    async def text(self, address: Address, text: str, key: str) -> str:
        sent = ""
        for number, piece in enumerate(self.split([Span(printable(text))])):
            sent = await self.message(address, Outgoing(piece, key_of(key, number)))
        return sent

    async def upload(self, address: Address, upload: Upload) -> None:
        async def from_the_start() -> None:
            upload.file.seek(0)
            await self.transport.upload(address, upload)

        await self._send(address, from_the_start)

    async def text_file(self, address: Address, text: str, caption: str, key: str) -> None:
        data = text.encode()
        await self.upload(address, Upload("reply.md", io.BytesIO(data), len(data), key, caption))

    async def typing(self, address: Address) -> None:
        with suppress(LodgerError):
            await self.offer(address, lambda: self.transport.typing(address))

    async def acknowledge(self, press: Press, outcome: str, settled: bool) -> None:
        with suppress(LodgerError), calling(self._redact):
            await self.transport.acknowledge(press, outcome, settled)

    async def offer(self, address: Address, action: Callable[[], Awaitable[T]]) -> T:
        """For what is soon out of date: one try, and none during a flood wait."""
        if hold := self._hold(address):
            raise TransportError("Too many requests", hold)
        try:
            with calling(self._redact):
                return await action()
        except TransportError as error:
            if error.retry_after is not None:
                self._held[address.chat] = time.monotonic() + max(error.retry_after, SHORTEST_HOLD)
            raise

    async def _send(self, address: Address, action: Callable[[], Awaitable[T]]) -> T:
        activity = f"sending to {address.chat}"
        while True:
            while hold := self._hold(address):
                await asyncio.sleep(hold)
            try:
                result = await self.offer(address, action)
            except UndeliverableError as error:
                fix = "Unblock the bot, or add it to the chat again."
                self.health.failed(activity, f"{str(error).rstrip('.')}. {fix}")
                raise
            except TransportError as error:
                if error.blames_content:
                    self.health.recovered(activity)  # the content is at fault, and not the line
                else:
                    self.health.failed(activity, error.explained)
                if error.retry_after is None:
                    raise
            else:
                self.health.recovered(activity)
                return result

    def _hold(self, address: Address) -> float:
        return max(0, self._held.get(address.chat, 0) - time.monotonic())
