"""Pushes stored deliveries through their channels, in order, until each is confirmed."""

import asyncio
from collections.abc import Mapping

from lodger.core.delivery import Courier, Delivery, Parcel, UndeliverableError
from lodger.core.turn import Turn
from lodger.schedules.destinations import Destinations, is_for_page
from lodger.service.background import Bell, cancel_all, log, surviving
from lodger.service.inbox import QUESTION_GRACE, InboxDesk
from lodger.store.store import Store

POLL_SECONDS = 1.0
LONGEST_WAIT = 60


class Outbox:
    def __init__(self, store: Store, destinations: Destinations | None = None) -> None:
        self._store, self._destinations = store, destinations or Destinations()
        self.inbox = InboxDesk(store)
        self._bell = Bell()
        self._sending: dict[str, asyncio.Task[None]] = {}

    def post(self, route: str, delivery: Delivery) -> None:
        """Part of the caller's transaction. A client with no route reads the store instead."""
        if route:
            self._store.parcels.add(route, delivery)
            self._store.db.after_commit(self._bell.ring)

    def announce(self, delivery: Delivery) -> None:
        """To the person's inbox, and each of their chat apps and notification addresses."""
        self._file_question(delivery, push=True)
        for route in self._destinations.everywhere():
            self.post(route, delivery)

    def post_question(self, turn: Turn, delivery: Delivery) -> None:
        """A job asks where its result will go. A turn with no chat behind it notifies."""
        store = self._store
        if turn.options.firing and (firing := store.firings.find(turn.options.firing)):
            self._file_question(delivery, is_for_page(firing.to, firing.route))
            for route in self._destinations.routes(firing.to, firing.route):
                self.post(route, delivery)
        elif turn.submission.route:
            self._file_question(delivery, push=False)
            self.post(turn.submission.route, delivery)
        else:
            self._file_question(delivery, push=True)
            for route in self._destinations.addresses:
                # In a line of its own, so that no reminder waits out the grace behind it.
                store.parcels.add(f"{route}/questions", delivery, store.clock() + QUESTION_GRACE)

    async def run(self, couriers: Mapping[str, Courier]) -> None:
        """`couriers` is keyed by channel. A parcel for any other channel goes on waiting."""
        try:
            while True:
                with surviving("Reading the outbox"):
                    busy = set(self._sending)  # a slow read may hold a parcel sent meanwhile
                    for parcel in self._store.parcels.heads():
                        courier = couriers.get(parcel.route.partition(":")[0])
                        # A longer wait was set by a clock that has since gone back.
                        is_due = not 0 < parcel.due - self._store.clock() <= LONGEST_WAIT
                        if courier and is_due and parcel.route not in busy:
                            task = asyncio.create_task(self._send(courier, parcel))
                            self._sending[parcel.route] = task
                await self._bell.wait(POLL_SECONDS)
        finally:
            await cancel_all(self._sending.values())

    def _file_question(self, delivery: Delivery, push: bool) -> None:
        if delivery.approval:
            self.inbox.add_question(delivery.approval, push)

    async def _send(self, courier: Courier, parcel: Parcel) -> None:
        parcels = self._store.parcels
        with surviving("Updating the outbox"):
            try:
                await courier.deliver(parcel, lambda n: parcels.change(parcel.id, parts_sent=n))
                parcels.remove(parcel.id)
            except UndeliverableError as error:
                log.error("Can't deliver to %s; the text stays in the log: %s", parcel.route, error)
                parcels.remove(parcel.id)
            except Exception as error:
                wait = min(2**parcel.attempts, LONGEST_WAIT)
                log.warning(
                    "Delivery to %s failed; next try in %s s: %s", parcel.route, wait, error
                )
                due = self._store.clock() + wait
                parcels.change(parcel.id, attempts=parcel.attempts + 1, due=due)
            self._bell.ring()
        del self._sending[parcel.route]
