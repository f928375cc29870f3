"""Adds the watches that have a source. `service.watcher` runs them."""

import re

from lodger.core.errors import UsageError
from lodger.schedules.listing import WatchListing
from lodger.schedules.planner import Planner
from lodger.store.schedules import Authority, ScheduleOrigin, WatchSource
from lodger.store.sightings import Sighting
from lodger.tools.watching.looker import Looker

USUAL_INTERVAL = "every 15 minutes"
_NEVER_RAN = re.compile(r"exit code 12[67]\.\Z")


class Watches:
    def __init__(self, planner: Planner, looker: Looker) -> None:
        self._planner, self._looker, self._store = planner, looker, planner.store

    async def add(
        self,
        source: WatchSource,
        task: str,
        when: str,
        origin: ScheduleOrigin,
        authority: Authority,
        said: float | None = None,
    ) -> WatchListing:
        """It looks at once, so that a change before its first firing is not missed."""
        when = self._planner.repeating(when.strip() or USUAL_INTERVAL)
        task = self._planner.checked_task(task)
        first = (await self._looker.look(source, Sighting())).sighting
        if first.failure:
            raise UsageError(f"{first.failure} No watch was added.")
        if source.kind == "command" and _NEVER_RAN.search(first.text or ""):
            raise UsageError(
                "The shell can't find or run that command. It starts in the workspace, so give "
                "full paths. No watch was added."
            )
        with self._store.transaction():
            added = self._planner.add_as(
                when, task, "watch", origin, authority.for_strangers(), said, source
            )
            if not self._store.sightings.get(added.id).known:
                self._store.sightings.save(added.id, first)
        return self._planner.as_watch(added)
