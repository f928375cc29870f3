"""The owner's `App` and each member's, which is made on first use."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from lodger.core.errors import NotFoundError
from lodger.household.settings import member_settings
from lodger.service.background import Bell, cancel_all, surviving
from lodger.store.people import Person

if TYPE_CHECKING:
    from lodger.app import App

POLL_SECONDS = 0.5


class Household:
    def __init__(self, owner: App) -> None:
        self.owner, self.people = owner, owner.store.people
        self._apps: dict[str, App] = {}
        self._changed = Bell()

    def app_of(self, person: Person) -> App:
        """Never for someone who has been removed, however lately `person` was read."""
        if self.people.find(person.id) is None:
            raise NotFoundError(f"{person.name} is no longer a member.")
        if person.id not in self._apps:
            self._apps[person.id] = self.owner.for_member(
                member_settings(self.owner.settings, person)
            )
        return self._apps[person.id]

    def apps(self) -> list[App]:
        """The owner's first."""
        return [self.owner, *map(self.app_of, self.people.all())]

    async def for_each_member(self, work: Callable[[App], Awaitable[None]]) -> None:
        """Keep `work` running for every member until cancelled. Call it once in a process.

        It starts when a person is added, by any process, and is cancelled when they are removed.
        """
        running: dict[str, asyncio.Task[None]] = {}

        async def attend(person: Person) -> None:
            with surviving(f"Serving {person.name}"):
                await work(self.app_of(person))
            await asyncio.sleep(10)  # before it is started again

        try:
            while True:
                with surviving("Reading the register of people"):
                    present = {person.id: person for person in self.people.all()}
                    for gone in {*running, *self._apps} - present.keys():
                        if self.people.find(gone) is None:  # or it came during that read
                            await cancel_all([running.pop(gone)] if gone in running else [])
                            await self._close(gone)
                    for person in present.values():
                        if person.id not in running or running[person.id].done():
                            running[person.id] = asyncio.create_task(attend(person))
                await self._changed.wait(POLL_SECONDS)
        finally:
            await cancel_all(running.values())

    async def aclose(self) -> None:
        for person_id in list(self._apps):
            await self._close(person_id)

    async def _close(self, person_id: str) -> None:
        if app := self._apps.pop(person_id, None):
            await app.aclose()
