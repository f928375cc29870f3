"""What was heard, between its confirmation and its turn, which a download may put minutes apart."""

from collections.abc import Callable, Sequence

import msgspec
from msgspec import Struct

from lodger.channels.chat.incoming import Incoming
from lodger.core.text import to_json
from lodger.store.store import Store

KEYS_KEPT = 500  # only the latest can be unconfirmed, and so come again
_DECODER: msgspec.json.Decoder[Incoming] = msgspec.json.Decoder(Incoming)


class Arrival(Struct, frozen=True):
    name: str
    heard: Incoming


class SeenKeys(Struct):
    count: int = 0
    keys: list[str] = []


class Inbox:
    def __init__(self, store: Store, transport: str) -> None:
        self._store, self._state, self._transport = store, store.state, transport
        self._entries, self._seen = f"{transport}:inbox:", f"{transport}:seen"

    def key(self, heard: Incoming) -> str:
        """Also the idempotency key of its turn."""
        return f"{self._transport}:{heard.id}"

    def add(self, batch: Sequence[Incoming]) -> None:
        """One that was seen before is left out."""
        with self._store.transaction():
            for number, heard in self._note(batch):
                self._state.set(f"{self._entries}{number:012}", to_json(heard))

    def skip(self, heard: Incoming) -> None:
        """It has been dealt with, and must not count when it comes again."""
        self._note([heard])

    def entries(self) -> list[Arrival]:
        """Oldest first."""
        stored = self._state.with_prefix(self._entries).items()
        return [Arrival(name, _DECODER.decode(body)) for name, body in stored]

    def upgrade(self, read: Callable[[str], Incoming | None]) -> None:
        """Rewrite the entries that an earlier release kept in the service's own form."""
        for name, body in self._state.with_prefix(self._entries).items():
            try:
                _DECODER.decode(body)
            except msgspec.ValidationError:
                if heard := read(body):
                    self._state.set(name, to_json(heard))
                else:
                    self._state.remove(name)

    def remove(self, entries: list[Arrival]) -> None:
        with self._store.transaction():
            for entry in entries:
                self._state.remove(entry.name)

    def _note(self, batch: Sequence[Incoming]) -> list[tuple[int, Incoming]]:
        """Remember the new ones, and number them."""
        seen = msgspec.json.decode(self._state.get(self._seen) or "{}", type=SeenKeys)
        new = {self.key(heard): heard for heard in batch if self.key(heard) not in seen.keys}
        if new:
            keys = [*seen.keys, *new][-max(KEYS_KEPT, len(batch)) :]
            self._state.set(self._seen, to_json(SeenKeys(seen.count + len(new), keys)))
        return list(enumerate(new.values(), seen.count))
