"""Finds the turn that keeps killing its process, among those that merely died with it.

A turn whose process died twice before it got any further is a suspect. Suspects run one at a time,
each after a calm that grows with its count. A death during a suspect's trial counts against it. A
death during the calm had another cause, and clears what the trials had shown.
"""

import asyncio
import time
from contextlib import suppress

import msgspec
from msgspec import Struct, structs

from lodger.core.errors import StorageError
from lodger.core.events import Asking, Called, Event
from lodger.core.text import to_json
from lodger.store.store import Store

SUSPECT = 2  # deaths
CALM_SECONDS = (0, 1, 2, 4)  # before each trial
GUILTY = SUSPECT + len(CALM_SECONDS)
ALONE_SECONDS = 5  # that other suspects wait for a trial; four times more after each overstay
OVERSTAYER_SECONDS = 0.2


class Tally(Struct, frozen=True):
    """Stored ahead of time, since a dying process writes nothing."""

    deaths: int = 0
    if_it_dies: int = 1
    overstays: int = 0


def count_death(store: Store, turn_id: int) -> None:
    """Part of the transaction that takes the turn from a dead process."""
    tally = _tally(store, turn_id) or Tally()
    deaths = tally.if_it_dies
    if_it_dies = deaths + 1 if deaths < SUSPECT else deaths  # a suspect waits for its trial
    store.state.set(_key(turn_id), to_json(Tally(deaths, if_it_dies, tally.overstays)))


class TurnTally:
    """One running turn's tally."""

    def __init__(self, store: Store, turn_id: int) -> None:
        self._store, self._key = store, _key(turn_id)
        self._stored = _tally(store, turn_id)
        self.over = asyncio.Event()  # the turn has got further, or has left this process

    @property
    def tally(self) -> Tally:
        return self._stored or Tally()

    def note(self, **changes: int) -> None:
        self._stored = tally = structs.replace(self.tally, **changes)
        with self._store.transaction(durable=False):
            self._store.state.set(self._key, to_json(tally))

    def observe(self, event: Event) -> None:
        """A call that came back, or a question to the owner, shows that the turn is not stuck."""
        came_back = isinstance(event, Called) and event.result.status in ("ok", "error")
        if came_back or isinstance(event, Asking):
            self.over.set()
            self.dismiss()

    def dismiss(self) -> None:
        if self._stored:
            self._store.state.remove(self._key)
            self._store.db.after_commit(self._forget)

    def adjourn(self) -> None:
        """The process is stopping in good order, which is no death."""
        with suppress(StorageError):
            self.note(if_it_dies=self.tally.deaths)

    def _forget(self) -> None:
        self._stored = None


class Probation:
    def __init__(self) -> None:
        self._door = asyncio.Lock()
        self._alone_until: dict[TurnTally, float] = {}

    async def admit(self, case: TurnTally) -> None:
        """Returns when the suspect's trial may begin."""
        deaths, overstays = case.tally.deaths, case.tally.overstays
        calm_until = time.monotonic() + CALM_SECONDS[deaths - SUSPECT]
        await asyncio.sleep(overstays * OVERSTAYER_SECONDS)  # so that quicker suspects go first
        async with self._door:
            alone = await self._others_are_over()
            if alone and calm_until > time.monotonic():
                case.note(if_it_dies=SUSPECT)
                await asyncio.sleep(calm_until - time.monotonic())
            case.note(if_it_dies=deaths + 1 if alone else deaths)
            self._alone_until[case] = (
                time.monotonic() + ALONE_SECONDS * 4**overstays if alone else 0
            )

    async def _others_are_over(self) -> bool:
        """If one overstays, the next runs beside it, and a death then counts against neither."""
        for other, until in list(self._alone_until.items()):
            with suppress(TimeoutError):
                await asyncio.wait_for(other.over.wait(), until - time.monotonic())
            if other.over.is_set():
                del self._alone_until[other]
            elif until:
                self._alone_until[other] = 0
                other.note(if_it_dies=other.tally.deaths, overstays=other.tally.overstays + 1)
        return not self._alone_until


def _key(turn_id: int) -> str:
    return f"deaths:{turn_id}"


def _tally(store: Store, turn_id: int) -> Tally | None:
    stored = store.state.get(_key(turn_id))
    return msgspec.json.decode(stored, type=Tally) if stored else None
