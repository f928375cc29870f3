"""Runs one person's turns under a claim.

Procrastinate gives a silent worker's job to another, but can't stop the first. So every write of
a running turn checks that the turn is still this process's, and a worker that was only frozen
can't start a command that its successor starts too.
"""

from dataclasses import dataclass

from lodger.core.ports import RunTurn
from lodger.core.turn import Turn
from lodger.service.claims import Claimant, Claims
from lodger.service.postgres.bus import PostgresBus
from lodger.service.postgres.connections import log
from lodger.store.faults import TakenOverError
from lodger.store.store import Store


@dataclass(frozen=True, eq=False)
class FencedTurns:
    store: Store
    bus: PostgresBus
    run_turn: RunTurn
    running: set[int]

    def in_tools(self) -> int:
        """The turns that wait for a tool or for an approval."""
        return sum(bool(self.bus.open_calls.get(turn_id)) for turn_id in self.running)

    async def run_up_to(self, me: Claimant, session_id: str, last: int) -> bool:
        """False if a living process has one of these turns."""
        while (turn := self.store.turns.next_in(session_id)) and turn.id <= last:
            if turn.id in self.running or not Claims(self.store, me).take(turn):
                return False
            try:
                await self.run(me, turn)
            except TakenOverError as error:
                log.warning("%s", error)
        return True

    async def run(self, me: Claimant, turn: Turn) -> None:
        self.running.add(turn.id)
        try:
            with self.store.turns.owned(turn.id, me.name):
                await self.run_turn(turn)
        finally:
            self.running.discard(turn.id)
            self.bus.open_calls.pop(turn.id, None)
