"""Takes the look of each watch that has fired, and starts a job only if something has changed.

A firing with no turn is a look still to be taken. What was seen is saved in one transaction with
the job that reports it, so after a crash a change is neither lost nor told twice.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from msgspec import structs

from lodger.core.errors import NotFoundError
from lodger.core.receipt import defused
from lodger.service.background import cancel_all, log, surviving
from lodger.service.firings import FiringDesk
from lodger.store.schedules import Firing, Schedule
from lodger.store.sightings import Sighting
from lodger.store.store import Store

if TYPE_CHECKING:
    from lodger.tools.watching.looker import Look, Looker

AT_ONCE = 4
WORKS_AGAIN = "It can be read again, and nothing has changed."


class Watcher:
    def __init__(self, store: Store, desk: FiringDesk, looker: Callable[[], Looker]) -> None:
        self._store, self._desk, self._looker = store, desk, looker
        self._looking: dict[int, asyncio.Task[None]] = {}
        self._turns = asyncio.Semaphore(AT_ONCE)

    def begin(self, firing: Firing) -> None:
        if firing.id not in self._looking:
            task = self._looking[firing.id] = asyncio.create_task(self._look_quietly(firing))
            task.add_done_callback(lambda _: self._looking.pop(firing.id))

    async def aclose(self) -> None:
        await cancel_all(self._looking.values())

    async def look(self, firing: Firing) -> None:
        store = self._store
        if (schedule := self._watch_of(firing)) is None or schedule.source is None:
            self._desk.close(firing, "quiet")
            return
        last = store.sightings.get(schedule.id)
        look, news = await self._look(schedule, last)
        with store.transaction(durable=look.sighting != last):
            schedule = self._watch_of(firing)
            if store.firings.find(firing.id) != firing:
                return  # another process was first
            if schedule is None:
                self._desk.close(firing, "quiet")
                return
            if look.sighting != last:
                store.sightings.save(schedule.id, look.sighting)
            self._act(schedule, firing, last.failure, look.sighting.failure, news)

    async def _look_quietly(self, firing: Firing) -> None:
        async with self._turns:
            with surviving(f"Looking for watch {firing.schedule_id}"):
                await self.look(firing)

    async def _look(self, schedule: Schedule, last: Sighting) -> tuple[Look, str]:
        from lodger.service.news import news_text
        from lodger.tools.threads import in_background
        from lodger.tools.watching.looker import Look

        assert schedule.source
        looker = self._looker()
        try:
            look = await looker.look(schedule.source, last)
        except Exception as error:  # or it would be tried again every second
            log.exception("Watch %s failed", schedule.id)
            failure = f"lodger hit an internal error ({type(error).__name__}). See the log."
            return Look(structs.replace(last, failure=failure)), ""
        if not look.news:
            return look, ""
        text = partial(news_text, look.heading, look.news, schedule.task, looker.settings.workspace)
        return look, await in_background(text)

    def _act(
        self, schedule: Schedule, firing: Firing, before: str, failure: str, news: str
    ) -> None:
        if news:
            self._desk.start_job(schedule, firing, news)
        elif failure == before:
            self._desk.close(firing, "failed" if failure else "quiet", failure)
        elif failure:
            told = defused(f"{failure} I'll keep looking, and won't repeat this.")
            self._desk.report(firing, told, "intervention_required")
        else:
            self._desk.report(firing, WORKS_AGAIN, "ok")

    def _watch_of(self, firing: Firing) -> Schedule | None:
        with suppress(NotFoundError):
            return self._store.schedules.get(firing.schedule_id)
        return None
