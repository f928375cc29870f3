"""A turn belongs to one living process. Another takes it only from the dead."""

import asyncio
from typing import Protocol

from lodger.core.ports import RunTurn
from lodger.core.turn import Turn
from lodger.service.probation import count_death
from lodger.store.store import Store

POLL_SECONDS = 0.1


class Claimant(Protocol):
    @property
    def name(self) -> str: ...

    def is_alive(self, name: str) -> bool: ...


class Claims:
    def __init__(self, store: Store, me: Claimant) -> None:
        self._store, self._turns, self._me = store, store.turns, me

    def take(self, turn: Turn) -> bool:
        status = self._turns.status(turn.id)
        if status is None:
            return False
        if status.owner == self._me.name:
            return True
        if status.owner and self._me.is_alive(status.owner):
            return False
        with self._store.transaction():
            taken = self._turns.claim(turn.id, self._me.name, previous=status.owner)
            if taken and status.owner:
                count_death(self._store, turn.id)
        return taken

    def is_attended(self, turn: Turn) -> bool:
        status = self._turns.status(turn.id)
        owner = status and status.owner
        return bool(owner and (owner == self._me.name or self._me.is_alive(owner)))

    def take_next(self, session_id: str) -> Turn | None:
        turn = self._turns.next_in(session_id)
        return turn if turn and self.take(turn) else None

    async def see_through(self, turn: Turn, run: RunTurn) -> None:
        """Run this turn, and any stranded before it, each when its time has come."""
        while (status := self._turns.status(turn.id)) and not status.done:
            if status.stopped and not status.state and not status.joined_to and self.take(turn):
                await run(turn)  # it ends at once, so it need not wait for its place
            elif mine := self.take_next(turn.session_id):
                await run(mine)
            else:
                await asyncio.sleep(POLL_SECONDS)
