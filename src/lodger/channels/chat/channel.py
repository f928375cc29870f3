"""The chat channel over one transport, as `lodger serve` sees it."""

import asyncio
import pkgutil
import time
from contextlib import suppress

from lodger.app import App
from lodger.channels.chat.courier import ChatCourier
from lodger.channels.chat.door import Door, warnings_of
from lodger.channels.chat.incoming import Press
from lodger.channels.chat.intake import NOT_ALLOWED, Intake
from lodger.channels.chat.previews import Previews
from lodger.channels.chat.questions import Questions
from lodger.channels.chat.residents import Residents
from lodger.channels.chat.sender import Sender
from lodger.channels.chat.transport import Transport, TransportError, calling
from lodger.chat_apps import Row
from lodger.core.errors import LodgerError, StorageError, UsageError
from lodger.core.messages import Json
from lodger.service.background import cancel_all

FIRST_WAIT, LONGEST_WAIT = 0.5, 30


class ChatChannel:
    def __init__(self, row: Row, residents: Residents) -> None:
        if row.missing:
            raise UsageError(row.missing)
        self._row, self._residents, self._app = row, residents, residents.owner
        self.door = Door(row, residents, self._refuse)
        self.transport: Transport = pkgutil.resolve_name(row.transport)(self.door)
        self.fault: LodgerError | None = None  # what last ended the listening
        self.failures = 0
        self._health = self.door.health
        self._sender = Sender(self.transport, self._health, self._app.redact)
        self._previews = Previews(residents, self._sender, row.name)
        self._questions = Questions(self._app.store, row.name)
        self._refusals: set[asyncio.Task[None]] = set()

    async def run(self) -> None:
        """Take in messages and show previews until cancelled."""
        if not self._residents.knows_anyone(self._row.name):
            self._health.failed("setup", self._row.nobody)
        self._health.running = True
        intake = Intake(self.door, self._sender, self._previews, self._questions)
        try:
            async with asyncio.TaskGroup() as tasks:
                for work in (self._previews.run, intake.run, self.listen):
                    tasks.create_task(work())
        finally:
            self._health.running = False

    async def listen(self) -> None:
        """Fill the inbox, and never give up. The waits grow until a connection has held."""
        wait = FIRST_WAIT
        while True:
            began, before, asked = time.monotonic(), self.door.connections, None
            try:
                with calling(self._app.redact):
                    await self.transport.listen()
            except TransportError as error:
                self.fault, asked = error, error.retry_after
                self._health.failed("listening", error.explained)
            except LodgerError as error:
                self.fault = error
                self._health.failed("listening", str(error))
            self.failures += 1
            times = self.door.connections - before
            if times > 1 or (times and time.monotonic() - began > LONGEST_WAIT):
                wait = FIRST_WAIT
            await asyncio.sleep(wait if asked is None else max(asked, FIRST_WAIT))
            wait = min(wait * 2, LONGEST_WAIT)

    def courier(self, app: App) -> ChatCourier:
        return ChatCourier(app, self._sender, self._previews, self._questions)

    def status(self) -> Json:
        report: Json = self._health.report(self.transport.working) | {"warnings": []}
        with suppress(StorageError):
            report["warnings"] = warnings_of(self._row, self._app.store)
        return report

    async def aclose(self) -> None:
        await cancel_all(self._refusals)
        await self.transport.aclose()

    def _refuse(self, press: Press) -> None:
        task = asyncio.create_task(self._sender.acknowledge(press, NOT_ALLOWED, settled=False))
        self._refusals.add(task)
        task.add_done_callback(self._refusals.discard)
