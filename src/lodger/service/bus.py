"""Live events within one process."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from lodger.core.events import Done, Started, TurnEvent

BACKLOG = 10_000  # a reader this far behind loses the oldest events; `Done` sets it right


class LocalBus:
    def __init__(self) -> None:
        self._readers: dict[str | None, set[asyncio.Queue[TurnEvent]]] = {}
        self._running: dict[str, list[TurnEvent]] = {}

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
            for event in self._running.get(session, ()):
                reader.put_nowait(event)
        readers = self._readers.setdefault(session_id, set())
        readers.add(reader)
        try:
            yield reader
        finally:
            readers.remove(reader)
            if not readers:
                del self._readers[session_id]

    def _remember(self, event: TurnEvent) -> None:
        so_far = self._running.get(event.session_id)
        if isinstance(event.event, Started):
            self._running[event.session_id] = [event]
        elif so_far and so_far[0].turn_id == event.turn_id:
            if isinstance(event.event, Done):
                del self._running[event.session_id]
            else:
                so_far.append(event)
