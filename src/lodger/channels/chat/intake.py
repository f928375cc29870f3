"""Works through the inbox: each chat's messages in order, and buttons beside them."""

import asyncio
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import takewhile

from lodger.agent.slash import parse_slash
from lodger.app import App
from lodger.channels.chat.door import Door
from lodger.channels.chat.inbox import Arrival
from lodger.channels.chat.incoming import Address, Message, Press, Stop
from lodger.channels.chat.markup import literal
from lodger.channels.chat.previews import Previews
from lodger.channels.chat.questions import Questions, outcome_of
from lodger.channels.chat.reading import SubmissionBuilder
from lodger.channels.chat.sender import Sender
from lodger.channels.chat.sessions import current_session, switch_session
from lodger.core.delivery import Delivery
from lodger.core.errors import LodgerError, StorageError, UsageError
from lodger.core.record import TurnRecord, headline
from lodger.core.turn import Submission, TurnOptions
from lodger.service.background import cancel_all, log, surviving
from lodger.service.commands import dispatch

SWEEP_SECONDS = 30
RETRY_SECONDS = 1
ALBUM_SECONDS = 1  # an album's photos come as separate messages
STOP_CHECK_SECONDS = 0.25
STOPPED = "Stopped before that message was read."
NOT_ALLOWED = "Not allowed."


class Intake:
    def __init__(
        self, door: Door, sender: Sender, previews: Previews, questions: Questions
    ) -> None:
        self._door, self._sender = door, sender
        self._previews, self._questions = previews, questions
        self._name, self._title = door.row.name, door.row.title
        self._inbox, self._residents = door.inbox, door.residents
        self._lanes: dict[Address | str, asyncio.Task[None]] = {}

    async def run(self) -> None:
        try:
            while True:
                with surviving(f"Reading {self._title}'s inbox"):
                    self._inbox.upgrade(self._sender.transport.read_stored)
                    for entry in self._inbox.entries():
                        if (lane := _lane(entry)) not in self._lanes:
                            self._lanes[lane] = asyncio.create_task(self._drain(lane))
                await self._door.bell.wait(SWEEP_SECONDS)
        finally:
            await cancel_all(self._lanes.values())

    async def _drain(self, lane: Address | str) -> None:
        try:
            with surviving(f"Taking in a {self._title} message (it will be tried again)"):
                while waiting := self._waiting(lane):
                    match heard := waiting[0].heard:
                        case Message():
                            await self._interruptible(heard)
                        case Press():
                            await self._press(waiting[0], heard)
                        case Stop():
                            self._stop(waiting[0], heard)
                return
            await asyncio.sleep(RETRY_SECONDS)
            self._door.bell.ring()
        finally:
            del self._lanes[lane]

    def _waiting(self, lane: Address | str) -> list[Arrival]:
        return [entry for entry in self._inbox.entries() if _lane(entry) == lane]

    async def _press(self, entry: Arrival, press: Press) -> None:
        outcome, settled = "That button no longer works." if press.data else "", True
        meant = await self._questions.read(press)
        owner = self._residents.owner  # a member's questions are the owner's to answer too
        with owner.store.transaction():
            self._inbox.remove([entry])
            if meant and self._person(press.sender) is owner:
                try:
                    approval = owner.service.approvals.answer(meant[1], meant[0])
                    outcome = outcome_of(meant[0], approval)
                except UsageError as error:
                    outcome = headline(str(error), 60)
            elif meant:
                outcome, settled = NOT_ALLOWED, False
        if outcome:
            await self._sender.acknowledge(press, outcome, settled)

    def _stop(self, entry: Arrival, stop: Stop) -> None:
        app = self._person(stop.sender)
        turn = app.store.turns.find(stop.turn_id) if app else None
        route = turn.submission.route if turn else ""
        here = route.startswith(f"{self._name}:") and Address.of(route).chat == stop.address.chat
        if app and turn and here:
            app.service.stop_turn(turn)
        self._inbox.remove([entry])

    async def _interruptible(self, first: Message) -> None:
        """A /stop that waits behind a slow download or transcription ends it."""
        entries = await self._album(first)
        app = self._person(first.sender)
        if app is None:  # removed since it came
            return self._inbox.remove(entries)
        self._previews.watch(app)
        taking = asyncio.create_task(self._take(app, first, entries))
        tasks = [taking, asyncio.create_task(self._keep_typing(first.address))]
        try:
            while not (await asyncio.wait([taking], timeout=STOP_CHECK_SECONDS))[0]:
                behind = self._waiting(first.address)[len(entries) :]
                if any(self._stops(entry, app) for entry in behind):
                    self._finish(app, entries, [STOPPED])
                    taking.cancel()
                    return None
            taking.result()
        finally:
            await cancel_all(tasks)

    async def _album(self, first: Message) -> list[Arrival]:
        def belongs(entry: Arrival) -> bool:
            heard = entry.heard
            same = isinstance(heard, Message) and heard.album == first.album
            return same and heard.sender == first.sender

        if not first.album:
            return self._waiting(first.address)[:1]
        await asyncio.sleep(ALBUM_SECONDS)
        return list(takewhile(belongs, self._waiting(first.address)))

    def _stops(self, entry: Arrival, app: App) -> bool:
        heard = entry.heard
        if not (isinstance(heard, Message) and (slash := parse_slash(heard.text))):
            return False
        return slash[0] == "stop" and self._person(heard.sender) is app

    async def _keep_typing(self, address: Address) -> None:
        await asyncio.sleep(STOP_CHECK_SECONDS)
        while True:
            await self._sender.typing(address)
            await asyncio.sleep(self._sender.transport.limits.typing_seconds)

    async def _take(self, app: App, first: Message, entries: list[Arrival]) -> None:
        try:
            await self._submit(app, first, entries)
        except StorageError:
            raise
        except LodgerError as error:
            self._finish(app, entries, [literal(str(error))])
        except OSError as error:
            notice = f"Can't save that file: {error.strerror}. Check the workspace and its disk."
            self._finish(app, entries, [notice])
        except Exception:
            log.exception("Reading a %s message failed", self._title)
            self._finish(app, entries, ["lodger hit an internal error on that message."])

    async def _submit(self, app: App, first: Message, entries: list[Arrival]) -> None:
        key, route = self._inbox.key(first), first.address.route(self._name)
        if app.store.turns.find_by_key(key):  # a restart came just after it was submitted
            return self._finish(app, entries)

        def is_own(user: str) -> bool:
            return self._person(user) is app

        options = TurnOptions(room=first.group)
        blank = Submission(current_session(app.store, route), "", route, options=options)
        reading = SubmissionBuilder(app, self._sender.transport, self._title, is_own, blank)
        for entry in entries:
            if isinstance(entry.heard, Message):
                await reading.add(entry.heard)
        if not reading.has_content:  # a service message, such as "joined the group"
            return self._finish(app, entries)
        outcome = await dispatch(app.service, reading.submission, key)
        if isinstance(outcome, TurnRecord):
            return self._finish(app, entries, [*reading.echoes, outcome.response], outcome)
        return self._finish(app, entries, reading.echoes)

    def _finish(
        self,
        app: App,
        entries: list[Arrival],
        notices: Sequence[str] = (),
        command: TurnRecord | None = None,
    ) -> None:
        """Where the two stores differ, the person's commits first: a crash repeats, never loses."""
        route, owner = entries[0].heard.address.route(self._name), self._residents.owner
        with owner.store.transaction() if app is owner else nullcontext():
            with app.store.transaction():
                if command:
                    switch_session(app.store, route, command.session_id)
                for notice in notices:
                    app.service.outbox.post(route, Delivery("", app.redact(notice)))
            self._inbox.remove(entries)

    def _person(self, user: str) -> App | None:
        return self._residents.app_for(self._name, user)


def _lane(entry: Arrival) -> Address | str:
    """A button waits for nothing, so it has a lane to itself."""
    return entry.heard.address if isinstance(entry.heard, Message) else entry.name
