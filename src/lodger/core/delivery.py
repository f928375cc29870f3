"""What waits in the outbox, and the port to a channel that can push it to the owner."""

from collections.abc import Callable
from typing import Protocol

from msgspec import Struct

from lodger.core.errors import LodgerError
from lodger.core.events import Approval


class Delivery(Struct, frozen=True, omit_defaults=True):
    """A reply, a notice (no `turn_id`) or a question."""

    session_id: str
    text: str = ""
    files: tuple[str, ...] = ()
    approval: Approval | None = None
    turn_id: int = 0
    spoken: bool = False
    inbox_item: int = 0  # what a browser is notified of, if it is still unread by then
    files_of: int = 0  # in a notice: the job's turn, which handed over the `files`


class Parcel(Struct, frozen=True):
    id: int
    route: str
    delivery: Delivery
    parts_sent: int
    attempts: int
    due: float


class UndeliverableError(LodgerError):
    """No retry can help, as when the owner has blocked the bot."""


class Courier(Protocol):
    async def deliver(self, parcel: Parcel, mark_sent: Callable[[int], None]) -> None:
        """Send the parts from `parcel.parts_sent` on, and report the count sent after each.

        Any exception but `UndeliverableError` means "try again later".
        """
        ...
