"""How far lodger has read. It is stored in one transaction with the messages up to there."""

from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from lodger.core.messages import Json
from lodger.store.drafts import whole_or_absent

COPY = "position.json"


class Held(Struct, frozen=True):
    """An event that waits for its key, or behind one that does."""

    room_id: str
    event: Json


class Position(Struct, frozen=True, omit_defaults=True):
    user_id: str
    device_id: str
    token: str
    count: int = 0  # of the batches that held a message
    held: tuple[Held, ...] = ()
    old_invitations: tuple[str, ...] = ()  # rooms, from before the first start

    @property
    def cursor(self) -> str:
        return msgspec.json.encode(self).decode()

    def keep_copy(self, folder: Path) -> None:
        with whole_or_absent(folder / COPY) as file:
            file.write(self.cursor.encode())


def last_position(cursor: str, folder: Path, user_id: str) -> Position | None:
    """The device's copy is ahead after a restore, and keeps old orders from being run again."""
    texts = [cursor.encode()]
    with suppress(FileNotFoundError):
        texts += [(folder / COPY).read_bytes()] if cursor else []
    found = []
    for text in texts:
        with suppress(msgspec.DecodeError):
            found.append(msgspec.json.decode(text, type=Position))
    ours = (position for position in found if position.user_id == user_id)
    return max(ours, key=lambda position: position.count, default=None)
