"""Live events within one process."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import structs

from lodger.core.events import Done, Started, TurnEvent, Waiting

BACKLOG = 10_000  # a reader this far behind loses the oldest events; `Done` sets it right


class LocalBus:
    def __init__(self) -> None:
        self._readers: dict[str | None, set[asyncio.Queue[TurnEvent]]] = {}
        self._running: dict[str, list[TurnEvent]] = {}
        self._waits: dict[str, tuple[Waiting, float]] = {}  # the latest, and when it was said

    def publish(self, event: TurnEvent) -> None:
        self._remember(event)
        for key in (event.session_id, None):
            for reader in self._readers.get(key, ()):
                if reader.qsize() > BACKLOG:
                    reader.get_nowait()
                reader.put_nowait(event)

    @contextmanager
    def subscribe(self, session_id: str | None) -> Iterator[asyncio.Queue[TurnEvent]]:
        reader: asyncio.Queue[TurnEvent] = asyncio.Queue()
        for session in self._running if session_id is None else [session_id]:
            for event in self._so_far(session):
                reader.put_nowait(event)
        readers = self._readers.setdefault(session_id, set())
        readers.add(reader)
        try:
            yield reader
        finally:
            readers.remove(reader)
            if not readers:
                del self._readers[session_id]

    def _so_far(self, session_id: str) -> list[TurnEvent]:
        """A wait comes last, with the time that is left of it now."""
        events = self._running.get(session_id, [])
        if not (events and session_id in self._waits):
            return events
        wait, said = self._waits[session_id]
        left = round((wait.seconds_left or 0) - (time.monotonic() - said), 1)
        wait = structs.replace(wait, seconds_left=left if left > 0 else None)
        return [*events, structs.replace(events[0], event=wait)]

    def _remember(self, event: TurnEvent) -> None:
        so_far = self._running.get(event.session_id)
        if isinstance(event.event, Started):
            self._running[event.session_id] = [event]
            self._waits.pop(event.session_id, None)
        elif so_far and so_far[0].turn_id == event.turn_id:
            if isinstance(event.event, Done):
                del self._running[event.session_id]
                self._waits.pop(event.session_id, None)
            elif isinstance(event.event, Waiting):
                self._waits[event.session_id] = event.event, time.monotonic()
            else:
                so_far.append(event)
