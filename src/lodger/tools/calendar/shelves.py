"""A calendar as it was read, wherever it is kept."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from lodger.tools.calendar.document import CalendarDocument, CalendarError, Events

CHANGED = (
    "The event was changed by someone else meanwhile, so I left it alone. "
    "Look at it again, and ask again if you still want that."
)


@dataclass(frozen=True)
class Item:
    """A file, a subscription, or one of a server's resources."""

    document: CalendarDocument
    url: str = ""
    etag: str = ""


class CalendarWriter(Protocol):
    async def add(self, new: Events, zones: Sequence[str]) -> None: ...

    async def replace(self, item: Item, old: Events, new: Events, zones: Sequence[str]) -> None:
        """Refuses if `old` has changed since it was read."""
        ...


@dataclass
class Shelf:
    name: str  # it may be a stranger's choice
    key: str  # the same for one calendar that two addresses lead to
    writer: CalendarWriter | None = None
    items: list[Item] = field(default_factory=list)
    addresses: frozenset[str] = frozenset()  # the owner's, as its invitations name them
    failure: CalendarError | None = None
    is_new: bool = False  # a file that the first event will create
    is_away: bool = False  # it can't be opened, and may be one that takes events
