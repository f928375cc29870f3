"""Turns' events for one client, which may read them more slowly than they come."""

from collections.abc import Callable
from functools import partial

from lodger.channels.http.outlet import Outlet
from lodger.core.events import Answered, Asking, Done, Retract, Text, TurnEvent, Waiting
from lodger.core.record import TurnRecord


class Relay:
    """A client that is behind misses a turn's passing events, and gets its reply from the store."""

    def __init__(
        self, outlet: Outlet, stored: Callable[[int], TurnRecord | None], waiting: bool = False
    ) -> None:
        """`waiting` events go only to a client that asks, since an older one may not know them."""
        self._outlet, self._stored, self._wants_waits = outlet, stored, waiting
        self._gapped: set[int] = set()  # turns of which it has missed something

    def pass_on(self, heard: TurnEvent) -> None:
        outlet, turn_id = self._outlet, heard.turn_id
        if isinstance(heard.event, Waiting) and not self._wants_waits:
            return
        is_vital = not turn_id or isinstance(heard.event, Asking | Answered)
        if is_vital or not (outlet.is_behind or turn_id in self._gapped):
            outlet.write(heard)
        elif isinstance(heard.event, Done):
            self._gapped.discard(turn_id)
            outlet.write_later(partial(self._ending, turn_id))
        else:
            self._gapped.add(turn_id)

    def _ending(self, turn_id: int) -> list[TurnEvent]:
        if (record := self._stored(turn_id)) is None:  # its conversation was deleted meanwhile
            return []
        events = Retract(), Text(record.response), Done(record)
        return [TurnEvent(record.session_id, turn_id, event) for event in events]
