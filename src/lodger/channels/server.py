"""The one process that carries every channel."""

import asyncio
import logging
import socket
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from functools import partial

from lodger.app import App
from lodger.channels.chat.chats import Chats
from lodger.channels.http.application import build_application
from lodger.channels.http.listener import HttpServer, url_of
from lodger.channels.http.site import Site
from lodger.channels.push.courier import PushCourier
from lodger.core.delivery import Courier
from lodger.service.background import cancel_all, surviving
from lodger.service.inbox import PUSH
from lodger.service.keep_indexed import keep_indexed
from lodger.service.keep_warm import keep_warm
from lodger.store.waiting import let_tasks_wait

LONGEST_PAUSE_SECONDS = 60

ServerTask = Callable[[], Awaitable[None]]
log = logging.getLogger("lodger")


class Server:
    def __init__(self, app: App, listening: socket.socket) -> None:
        self._app, self._listening = app, listening
        self._chats = Chats(app)
        self.site = Site(app, url_of(listening), app.clock(), self._chats.status)
        self._http = HttpServer(build_application(self.site))
        self._cleanups = AsyncExitStack()
        self._cleanups.push_async_callback(self._chats.aclose)
        self._work = self._background_work()

    async def run(self) -> None:
        """Until `stop`. Turns that are running then are resumed by the next start."""
        let_tasks_wait()
        async with self._cleanups:
            tasks = [asyncio.create_task(keep_running(*named)) for named in self._work.items()]
            self._cleanups.push_async_callback(cancel_all, tasks)
            await self._http.serve([self._listening])

    def stop(self) -> None:
        self._http.should_exit = True

    def _background_work(self) -> dict[str, ServerTask]:
        app = self._app
        work = self._work_of(app)
        if app.machinery.server_runs_turns:
            work["keep-warm"] = partial(keep_warm, app.model, app.prefix)
        for name, duty in self._chats.duties().items():
            work[name] = partial(app.machinery.duties.perform, name, duty)
        work["members"] = partial(app.household.for_each_member, self._serve_member)
        return work

    async def _serve_member(self, app: App) -> None:
        async with asyncio.TaskGroup() as tasks:
            for name, work in self._work_of(app).items():
                tasks.create_task(keep_running(f"member's {name}", work))

    def _work_of(self, app: App) -> dict[str, ServerTask]:
        """What each person needs. Of several servers on one database, one does each duty."""
        duties: dict[str, ServerTask] = {
            "scheduler": app.scheduler.run,
            "outbox": partial(app.service.outbox.run, self._couriers(app)),
        }
        work: dict[str, ServerTask] = {
            "turn queue": partial(app.machinery.attend, app.service.runner.run)
        }
        if app.machinery.server_runs_turns:
            work["index"] = partial(keep_indexed, app.index, app.service.runner.is_busy)
        for name, duty in duties.items():
            work[name] = partial(app.machinery.duties.perform, name, duty)
        return work

    def _couriers(self, app: App) -> dict[str, Courier]:
        couriers = self._chats.couriers(app)
        couriers[PUSH] = PushCourier(app, self.site.is_signed_in)
        if app.settings.notify:
            from lodger.channels.notify.courier import NotifyCourier

            couriers["notify"] = NotifyCourier(app)
        return couriers


async def keep_running(name: str, work: ServerTask, first_pause: float = 1) -> None:
    """Start `work` again whenever it ends, more slowly while it keeps failing."""
    clock, pause = asyncio.get_running_loop().time, first_pause
    while True:
        began = clock()
        with surviving(f"The {name} task"):
            await work()
        if clock() - began > LONGEST_PAUSE_SECONDS:
            pause = first_pause
        log.warning("The %s task ended; it starts again in %g s.", name, pause)
        await asyncio.sleep(pause)
        pause = min(pause * 2, LONGEST_PAUSE_SECONDS)
