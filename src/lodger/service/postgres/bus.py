"""Live events between processes, by LISTEN and NOTIFY."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress

import msgspec
from psycopg import Notify
from sqlalchemy import text

from lodger.core.errors import StorageError
from lodger.core.events import Called, Calling, Done, Retract, Started, Text, TurnEvent
from lodger.core.text import to_json
from lodger.service.background import cancel_all
from lodger.service.bus import LocalBus
from lodger.service.postgres.connections import RETRY_SECONDS, Outage, Shared, own_connection
from lodger.store.database import Database

CHANNEL = "lodger_events"
GATHER_SECONDS = 0.02  # streamed text travels in batches
PIECE_CHARS = 1900  # of up to 4 bytes each; PostgreSQL refuses a payload of 8,000

_NOTIFY = text(f"SELECT pg_notify('{CHANNEL}', piece) FROM unnest(CAST(:pieces AS text[])) piece")
_decode = msgspec.json.Decoder(list[TurnEvent]).decode


class PostgresBus(LocalBus):
    def __init__(self, db: Database) -> None:
        super().__init__()
        self._db = db
        self._name = f"{secrets.token_hex(4)}:{db.person}"
        self._unsent: list[TurnEvent] = []
        self._timer: asyncio.TimerHandle | None = None
        self.open_calls: dict[int, set[str]] = {}  # by turn, for the turns of this process

    def publish(self, event: TurnEvent) -> None:
        self._count_calls(event)
        self._deliver(event)
        self._unsent.append(event)
        if not isinstance(event.event, Text):
            self._db.after_commit(self._send)
        elif self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(GATHER_SECONDS, self._send)

    @contextmanager
    def subscribe(self, session_id: str | None) -> Iterator[asyncio.Queue[TurnEvent]]:
        self.start_listening()
        with super().subscribe(session_id) as reader:
            yield reader

    def start_listening(self) -> None:
        _listeners.of(self._db).add(self)

    async def aclose(self) -> None:
        self._send()
        await _listeners.of(self._db).remove(self)

    def hear(self, sender: str, body: str) -> None:
        """Only what another process says of this bus's person."""
        if sender != self._name and sender.partition(":")[2] == self._db.person:
            for event in _decode(body):
                self._deliver(event)

    def forget(self) -> None:
        """A turn may have ended unheard, and must not be replayed as running for ever."""
        self._running.clear()

    def _deliver(self, event: TurnEvent) -> None:
        so_far = self._running.get(event.session_id)
        if isinstance(event.event, Started) and so_far and so_far[0].turn_id == event.turn_id:
            super().publish(TurnEvent(event.session_id, event.turn_id, Retract()))  # it is resumed
        super().publish(event)

    def _count_calls(self, event: TurnEvent) -> None:
        match event.event:
            case Calling(call):
                self.open_calls.setdefault(event.turn_id, set()).add(call.id)
            case Called(result):
                self.open_calls.get(event.turn_id, set()).discard(result.call_id)
            case Started() | Done():
                self.open_calls.pop(event.turn_id, None)

    def _send(self) -> None:
        """One statement's notifications arrive together and in order, or not at all."""
        if self._timer:
            self._timer.cancel()
        events, self._unsent, self._timer = self._unsent, [], None
        if not events:
            return
        body = to_json(events)
        starts = range(0, len(body), PIECE_CHARS)
        pieces = [
            f"{self._name} {starts[-1] - start} {body[start : start + PIECE_CHARS]}"
            for start in starts
        ]
        with suppress(StorageError):  # the store holds all that must not be lost
            self._db.rows(_NOTIFY, {"pieces": pieces})


class _NotifyListener:
    """One connection hears for all the buses of a process."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._buses: set[PostgresBus] = set()
        self._task: asyncio.Task[None] | None = None

    def add(self, bus: PostgresBus) -> None:
        self._buses.add(bus)
        self._task = self._task or asyncio.create_task(self._listen())

    async def remove(self, bus: PostgresBus) -> None:
        self._buses.discard(bus)
        if self._task and not self._buses:
            task, self._task = self._task, None
            await cancel_all([task])

    async def _listen(self) -> None:
        outage, has_listened = Outage(self._db, "Listening to other processes", logging.INFO), False
        while True:
            with outage.weathered():
                async with await own_connection(self._db) as connection:
                    await connection.execute(f"LISTEN {CHANNEL}")
                    outage.over()
                    for bus in self._buses if has_listened else ():
                        bus.forget()
                    has_listened = True
                    await self._pass_on(connection.notifies())
            await asyncio.sleep(RETRY_SECONDS)

    async def _pass_on(self, notifications: AsyncIterator[Notify]) -> None:
        pieces = []
        async for notification in notifications:
            sender, left, piece = notification.payload.split(" ", 2)
            pieces.append(piece)
            if left == "0":
                body, pieces = "".join(pieces), []
                for bus in self._buses:
                    bus.hear(sender, body)


_listeners = Shared(_NotifyListener)
