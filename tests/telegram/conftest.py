import asyncio
import threading
import time

import pytest

from lodger.app import App
from lodger.channels.chat.channel import ChatChannel
from lodger.channels.chat.residents import Residents
from lodger.chat_apps import row_named
from lodger.service.background import cancel_all
from tests.support import eventually
from tests.telegram.bot_api import BotApi


class Channel:
    """The channel, the outbox and the turn queue on a thread, as `lodger serve` wires them."""

    def __init__(self, home):
        self.home, self.skew, self._thread = home, 0, None

    def start(self):
        self.telegram = None
        self._thread = threading.Thread(target=lambda: asyncio.run(self._run()))
        self._thread.start()
        eventually(lambda: self.telegram)
        return self

    def stop(self):
        if self._thread and self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._stopping.set)
            self._thread.join()

    def status(self):
        return self.do(lambda _: self.telegram.status())

    def do(self, action):
        """Call `action(app)` on the channel's thread."""

        async def act():
            return action(self._app)

        return asyncio.run_coroutine_threadsafe(act(), self._loop).result()

    async def _run(self):
        self._loop, self._stopping = asyncio.get_running_loop(), asyncio.Event()
        async with App(self.home.settings, lambda: time.time() + self.skew) as app:
            self._app, self.telegram = app, ChatChannel(row_named("telegram"), Residents(app))

            def deliver(person):
                return person.service.outbox.run({"telegram": self.telegram.courier(person)})

            members = app.household.for_each_member(deliver)
            jobs = (app.service.work(), deliver(app), members, self.telegram.run())
            tasks = [asyncio.create_task(job) for job in jobs]
            await self._stopping.wait()
            await cancel_all(tasks)
            await self.telegram.aclose()


@pytest.fixture
def bot(home):
    with BotApi() as api:
        home.env |= api.env()
        yield api


@pytest.fixture
def unstarted(home, bot):
    channel = Channel(home)
    yield channel
    channel.stop()


@pytest.fixture
def channel(unstarted):
    return unstarted.start()


@pytest.fixture
def gate():
    """An event that holds the model back, and is let go when the test ends."""
    event = threading.Event()
    yield event
    event.set()
