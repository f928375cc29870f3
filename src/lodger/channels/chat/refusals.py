"""Tells a message that a service will never take from an outage, and gets round the former."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple

from lodger.channels.chat.incoming import Address
from lodger.channels.chat.markup import Span, plain
from lodger.channels.chat.sender import Sender
from lodger.channels.chat.splitting import split
from lodger.channels.chat.transport import TransportError, key_of
from lodger.core.delivery import UndeliverableError
from lodger.core.errors import LodgerError

PATIENCE = 3  # failed attempts, before the message itself is suspected
SMALL_UNITS = 500


class SendStep(NamedTuple):
    """One thing to send."""

    send: Callable[[str], Awaitable[object]]  # takes a key that is the same on every try
    name: str
    advice: str  # how the owner gets at it if it is refused
    text: str = ""  # its words, if they may go another way


class SendAttempt:
    def __init__(self, sender: Sender, address: Address, step: SendStep, key: str) -> None:
        self._sender, self._address, self._step, self._key = sender, address, step, key

    async def see_through(self, failures: int) -> bool:
        """False if it was given up, and the owner told. A `TransportError` means: try later."""
        try:
            await self._step.send(self._key)
        except TransportError as error:
            if error.blames_content:
                return await self._in_pieces() or await self._tell(error)
            if failures < PATIENCE:
                raise
            return await self._tell(error)
        return True

    async def _tell(self, error: TransportError) -> bool:
        """The notice is also the test: in an outage it fails too, and the step goes on waiting."""
        sender, address, step = self._sender, self._address, self._step
        fault = f"Can't send {step.name}: {str(error).rstrip('.')}. {step.advice}"
        try:
            notice = await sender.text(address, fault, key_of(self._key, "notice"))
        except TransportError as second:
            if not second.blames_content:
                raise
            sender.health.refused(fault)
            raise UndeliverableError(str(second)) from None
        # An outage may have ended just before the notice.
        if not error.blames_content and (
            await _succeeds(step.send(self._key)) or await self._in_pieces()
        ):
            with suppress(LodgerError):
                await sender.offer(address, lambda: sender.transport.delete(address, notice))
            return True
        if step.text:
            key = key_of(self._key, "file")
            await _succeeds(sender.text_file(address, step.text, "The text, as a file", key))
        sender.health.refused(fault)
        return False

    async def _in_pieces(self) -> bool:
        """Short and unformatted, which gets past a proxy's limit or a fault in the markup."""
        for number, piece in enumerate(split([Span(self._step.text)], SMALL_UNITS)):
            key = key_of(self._key, "piece", number)
            if not await _succeeds(self._sender.text(self._address, plain(piece), key)):
                return False
        return bool(self._step.text)


async def _succeeds(sending: Awaitable[object]) -> bool:
    try:
        await sending
    except TransportError:
        return False
    return True
