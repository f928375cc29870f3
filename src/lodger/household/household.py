"""The owner's `App` and each member's, which is made on first use."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from lodger.core.errors import NotFoundError
from lodger.household.settings import member_settings
from lodger.service.background import cancel_all, surviving
from lodger.store.people import Person
from lodger.tools.reminding import reminding_tool

if TYPE_CHECKING:
    from lodger.app import App
    from lodger.core.tools import Tool
    from lodger.schedules.planner import Planner

POLL_SECONDS = 0.5
RETRY_SECONDS = 10


class Household:
    def __init__(self, owner: App) -> None:
        self.owner, self.people = owner, owner.store.people
        self._apps: dict[str, App] = {}

    def app_of(self, person: Person) -> App:
        """Never for someone who has been removed, however lately `person` was read."""
        if (present := self.people.find(person.id)) is None:
            raise NotFoundError(f"{person.name} is no longer a member.")
        if person.id not in self._apps:
            settings = member_settings(self.owner.settings, present)
            self._apps[person.id] = self.owner.for_member(settings)
        return self._apps[person.id]

    def apps(self) -> list[App]:
        """The owner's first."""
        return [self.owner, *map(self.app_of, self.people.all())]

    def tools_for(self, app: App) -> list[Tool]:
        """None while the owner lives alone, so that their prompt does not grow."""
        if not (members := self.people.all()):
            return []
        me, owner = app.settings.member, self.owner.settings.owner_name or "the owner"
        others = {owner: lambda: self.owner.planner} if me else {}
        for person in members:
            if me is None or person.id != me.id:
                others[person.name] = partial(self._planner_of, person)
        return [reminding_tool(me.name if me else owner, app.planner, others)]

    async def for_each_member(self, work: Callable[[App], Awaitable[None]]) -> None:
        """Keep `work` running for every member until cancelled. Call it once in a process.

        It starts when a person is added, by any process, and is cancelled when they are removed.
        When their settings change, it starts again with a new `App`.
        """
        running: dict[str, asyncio.Task[None]] = {}

        async def attend(person: Person) -> None:
            with surviving(f"Serving {person.name}"):
                await work(self.app_of(person))
            await asyncio.sleep(RETRY_SECONDS)

        try:
            while True:
                with surviving("Reading the register of people"):
                    known = {*running, *self._apps}  # first: one may be added during the read
                    present = {person.id: person for person in self.people.all()}
                    for each in known:
                        if self._is_stale(each, present.get(each)):
                            await cancel_all([running.pop(each)] if each in running else [])
                            await self._close(each)
                    for person in present.values():
                        if person.id not in running or running[person.id].done():
                            running[person.id] = asyncio.create_task(attend(person))
                await asyncio.sleep(POLL_SECONDS)
        finally:
            await cancel_all(running.values())

    async def aclose(self) -> None:
        for person_id in list(self._apps):
            await self._close(person_id)

    def _planner_of(self, person: Person) -> Planner:
        return self.app_of(person).planner

    def _is_stale(self, person_id: str, person: Person | None) -> bool:
        if person is None or person_id not in self._apps:
            return person is None
        used, zone = self._apps[person_id].settings, person.timezone or self.owner.settings.timezone
        return (used.timezone, used.notify) != (zone, person.notify)

    async def _close(self, person_id: str) -> None:
        if app := self._apps.pop(person_id, None):
            await app.aclose()
