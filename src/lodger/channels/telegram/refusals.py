"""Tells a message that Telegram will never take from an outage, and gets round the former."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple

from lodger.channels.chat.markup import Span, plain
from lodger.channels.chat.splitting import split
from lodger.channels.telegram.api import ApiError
from lodger.channels.telegram.health import Health
from lodger.channels.telegram.sender import Sender
from lodger.channels.telegram.updates import Address
from lodger.core.delivery import UndeliverableError

PATIENCE = 3  # failed attempts, before the message itself is suspected
SMALL_UNITS = 500


class Step(NamedTuple):
    """One thing to send."""

    send: Callable[[], Awaitable[None]]
    name: str
    advice: str  # how the owner gets at it if Telegram refuses it
    text: str = ""  # its words, if they may go another way


class Refusals:
    def __init__(self, sender: Sender, health: Health) -> None:
        self._sender, self._health = sender, health

    async def see_through(self, address: Address, step: Step, failures: int) -> bool:
        """False if the step was given up, and the owner told. An `ApiError` means: try later."""
        try:
            await step.send()
        except ApiError as error:
            if error.blames_content:
                return await self._in_pieces(address, step) or await self._tell(
                    address, step, error
                )
            if failures < PATIENCE:
                raise
            return await self._tell(address, step, error)
        return True

    async def _tell(self, address: Address, step: Step, error: ApiError) -> bool:
        """The notice is also the test: in an outage it fails too, and the step goes on waiting."""
        fault = f"Can't send {step.name}: {str(error).rstrip('.')}. {step.advice}"
        try:
            notice = await self._sender.text(address, fault)
        except ApiError as second:
            if not second.blames_content:
                raise
            self._health.refused(fault)
            raise UndeliverableError(str(second)) from None
        # An outage may have ended just before the notice.
        if not error.blames_content and (
            await _succeeds(step.send()) or await self._in_pieces(address, step)
        ):
            with suppress(ApiError):
                sent = {"message_id": notice["message_id"]}
                await self._sender.offer("deleteMessage", Address(address.chat), sent)
            return True
        if step.text:
            await _succeeds(self._sender.text_file(address, step.text, "The text, as a file"))
        self._health.refused(fault)
        return False

    async def _in_pieces(self, address: Address, step: Step) -> bool:
        """Short and unformatted, which gets past a proxy's limit or a fault in the markup."""
        for piece in split([Span(step.text)], SMALL_UNITS):
            if not await _succeeds(self._sender.text(address, plain(piece))):
                return False
        return bool(step.text)


async def _succeeds(sending: Awaitable[object]) -> bool:
    try:
        await sending
    except ApiError:
        return False
    return True
