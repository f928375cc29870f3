"""Works through the inbox: each chat's messages in order, and buttons beside them."""

import asyncio
from collections.abc import Sequence
from itertools import takewhile

from lodger.agent.slash import parse_slash
from lodger.app import App
from lodger.channels.chat.markup import literal
from lodger.channels.telegram import buttons
from lodger.channels.telegram.api import BotApi
from lodger.channels.telegram.health import Health
from lodger.channels.telegram.inbox import Entry, Inbox, current_session, switch_session
from lodger.channels.telegram.previews import TYPING_SECONDS, show_typing
from lodger.channels.telegram.reading import Reading, own_words
from lodger.channels.telegram.sender import Sender
from lodger.channels.telegram.updates import Address, Message
from lodger.core.delivery import Delivery
from lodger.core.errors import LodgerError, StorageError
from lodger.core.record import TurnRecord
from lodger.core.turn import Submission
from lodger.service.background import Bell, cancel_all, log, surviving
from lodger.service.commands import dispatch

SWEEP_SECONDS = 30
RETRY_SECONDS = 1
ALBUM_SECONDS = 1  # an album's photos come as separate messages
STOP_CHECK_SECONDS = 0.25
STOPPED = "Stopped before that message was read."


class Intake:
    def __init__(self, app: App, api: BotApi, sender: Sender, health: Health) -> None:
        self._app, self._api, self._sender, self._health = app, api, sender, health
        self._inbox = Inbox(app.store)
        self._lanes: dict[str, asyncio.Task[None]] = {}
        self.bell = Bell()

    async def run(self) -> None:
        try:
            while True:
                with surviving("Reading Telegram's inbox"):
                    for entry in self._inbox.entries():
                        if (lane := _lane(entry)) not in self._lanes:
                            self._lanes[lane] = asyncio.create_task(self._drain(lane))
                await self.bell.wait(SWEEP_SECONDS)
        finally:
            await cancel_all(self._lanes.values())

    async def _drain(self, lane: str) -> None:
        try:
            with surviving("Taking in a Telegram message (it will be tried again)"):
                while waiting := self._waiting(lane):
                    if message := waiting[0].update.message:
                        await self._interruptible(message)
                    else:
                        await self._press(waiting[0])
                return
            await asyncio.sleep(RETRY_SECONDS)
            self.bell.ring()
        finally:
            del self._lanes[lane]

    def _waiting(self, lane: str) -> list[Entry]:
        return [entry for entry in self._inbox.entries() if _lane(entry) == lane]

    async def _press(self, entry: Entry) -> None:
        press, stop = entry.update.callback_query, entry.update.stopped_message_generation
        with self._app.store.transaction():
            self._inbox.remove([entry])
            outcome = buttons.answer(self._app.service, press) if press else ""
            if stop:
                buttons.stop_draft(self._app.service, stop)
        if press:
            await buttons.acknowledge(self._api, press, outcome)
            await buttons.retire(self._api, press, outcome)

    async def _interruptible(self, first: Message) -> None:
        """A /stop that waits behind a slow download or transcription ends it."""
        address, entries = first.address, await self._album(first)
        taking = asyncio.create_task(self._take(address, entries))
        tasks = [taking, asyncio.create_task(self._keep_typing(address))]
        try:
            while not (await asyncio.wait([taking], timeout=STOP_CHECK_SECONDS))[0]:
                if any(map(self._is_stop, self._waiting(address.route)[len(entries) :])):
                    self._finish(address, entries, [STOPPED])
                    taking.cancel()
                    return
            taking.result()
        finally:
            await cancel_all(tasks)

    async def _album(self, first: Message) -> list[Entry]:
        def belongs(entry: Entry) -> bool:
            message = entry.update.message
            return message is not None and message.media_group_id == first.media_group_id

        if not first.media_group_id:
            return self._waiting(first.address.route)[:1]
        await asyncio.sleep(ALBUM_SECONDS)
        return list(takewhile(belongs, self._waiting(first.address.route)))

    def _is_stop(self, entry: Entry) -> bool:
        message = entry.update.message
        slash = parse_slash((message and own_words(message, self._health.bot)) or "")
        return slash is not None and slash[0] == "stop"

    async def _keep_typing(self, address: Address) -> None:
        await asyncio.sleep(STOP_CHECK_SECONDS)
        while True:
            await show_typing(self._sender, address)
            await asyncio.sleep(TYPING_SECONDS)

    async def _take(self, address: Address, entries: list[Entry]) -> None:
        try:
            await self._submit(address, entries)
        except StorageError:
            raise
        except LodgerError as error:
            self._finish(address, entries, [literal(str(error))])
        except OSError as error:
            notice = f"Can't save that file: {error.strerror}. Check the workspace and its disk."
            self._finish(address, entries, [notice])
        except Exception:
            log.exception("Reading a Telegram message failed")
            self._finish(address, entries, ["lodger hit an internal error on that message."])

    async def _submit(self, address: Address, entries: list[Entry]) -> None:
        app, key = self._app, entries[0].update.key
        if app.store.turns.find_by_key(key):  # a restart came just after it was submitted
            return self._finish(address, entries)
        blank = Submission(current_session(app.store, address), "", address.route)
        reading = Reading(app, self._api, blank)
        for message in (entry.update.message for entry in entries):
            if message and (words := own_words(message, self._health.bot)) is not None:
                await reading.add(message, words)
        if not reading.has_content:  # a service message, such as "joined the group"
            return self._finish(address, entries)
        outcome = await dispatch(app.service, reading.submission, key)
        with app.store.transaction():
            if isinstance(outcome, TurnRecord):
                switch_session(app.store, address, outcome.session_id)
                reading.echoes.append(outcome.response)
            return self._finish(address, entries, reading.echoes)

    def _finish(self, address: Address, entries: list[Entry], notices: Sequence[str] = ()) -> None:
        with self._app.store.transaction():
            self._inbox.remove(entries)
            for notice in notices:
                self._app.service.outbox.post(address.route, Delivery("", self._app.redact(notice)))


def _lane(entry: Entry) -> str:
    """A button waits for nothing, so it has a lane to itself."""
    return entry.update.message.address.route if entry.update.message else entry.name
