"""Updates between their confirmation and their turn, which a download may put minutes apart."""

import msgspec
from msgspec import Struct

from lodger.channels.telegram.poller import BATCH
from lodger.channels.telegram.updates import Address, Update
from lodger.store.database import to_json
from lodger.store.store import Store

ENTRIES = "telegram:inbox:"
SEEN = "telegram:seen"
CURRENT = "telegram:session:"


class Entry(Struct, frozen=True):
    name: str
    update: Update


class Seen(Struct):
    count: int = 0
    keys: list[str] = []


class Inbox:
    def __init__(self, store: Store) -> None:
        self._store, self._state = store, store.state

    def add(self, updates: list[Update]) -> None:
        """One that was seen before is left out."""
        with self._store.transaction():
            for number, update in self._note(updates):
                self._state.set(f"{ENTRIES}{number:012}", to_json(update))

    def skip(self, update: Update) -> None:
        """It has been dealt with, and must not count when it comes again."""
        self._note([update])

    def entries(self) -> list[Entry]:
        """Oldest first."""
        return [
            Entry(name, msgspec.json.decode(body, type=Update))
            for name, body in self._state.with_prefix(ENTRIES).items()
        ]

    def remove(self, entries: list[Entry]) -> None:
        with self._store.transaction():
            for entry in entries:
                self._state.remove(entry.name)

    def _note(self, updates: list[Update]) -> list[tuple[int, Update]]:
        """Remember the new ones, and number them."""
        seen = msgspec.json.decode(self._state.get(SEEN) or "{}", type=Seen)
        new = {update.key: update for update in updates if update.key not in seen.keys}
        keys = [*seen.keys, *new][-2 * BATCH :]  # only the last batch can be unconfirmed
        self._state.set(SEEN, to_json(Seen(seen.count + len(new), keys)))
        return list(enumerate(new.values(), seen.count))


def current_session(store: Store, address: Address) -> str:
    return store.state.get(CURRENT + address.route) or address.route.replace(":", "-")


def switch_session(store: Store, address: Address, session_id: str) -> None:
    if session_id != current_session(store, address):
        store.state.set(CURRENT + address.route, session_id)
