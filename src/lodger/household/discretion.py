"""Keeps out of guided mode's glance what is someone else's words, or is not for a group room."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from msgspec import structs

from lodger.core.messages import Seen, Thing
from lodger.core.moves import Glance, Move
from lodger.schedules.planner import Planner
from lodger.store.terms import fold
from lodger.tools.reminding import for_model, sender_of
from lodger.tools.shared_folder import shared_link
from lodger.tools.teaching.glance import FACTS, NOW, REMINDERS


@dataclass(frozen=True)
class Discretion:
    planner: Planner
    look: Callable[[str, Move], Awaitable[Glance]]
    room: bool
    uploads: Sequence[str]

    async def glance(self, said: str, likeliest: Move) -> Glance:
        found = await self.look(said, likeliest)
        kept = (Seen(each.topic, self._things(each, said)) for each in found.seen)
        calls = (
            call
            for call in found.calls
            if not self.room or self._is_asked_for(str(call.args.get("path", "")), said)
        )
        seen = tuple(each for each in kept if each.things)
        return structs.replace(found, seen=seen, calls=tuple(calls))

    def _things(self, seen: Seen, said: str) -> tuple[Thing, ...]:
        if seen.topic == REMINDERS:
            return self._reminders(seen.things)
        if not self.room or seen.topic == NOW:
            return seen.things
        if seen.topic == FACTS:
            return ()
        return tuple(t for t in seen.things if t.value == "." or self._is_asked_for(t.value, said))

    def _reminders(self, things: Sequence[Thing]) -> tuple[Thing, ...]:
        """In a room they can be chosen, and none is shown."""
        others = {
            str(each.id): f"{for_model(each).task} ({self.planner.describe(each)})"
            for each in self.planner.listed()
            if sender_of(each.session_id)
        }
        masked = (
            Thing(name, t.value, name * bool(t.shown)) if (name := others.get(t.value)) else t
            for t in things
        )
        return tuple(Thing(t.label, t.value) if self.room else t for t in masked)

    def _is_asked_for(self, path: str, said: str) -> bool:
        """A file that is shared, or that the message names."""
        link, name = shared_link(self.planner.settings), PurePosixPath(path).name
        is_shared = link is not None and link.holds(path)
        return is_shared or path in self.uploads or (bool(name) and fold(name) in fold(said))
