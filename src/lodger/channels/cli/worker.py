"""`lodger worker`."""

import asyncio
import logging
import signal
from typing import TYPE_CHECKING

import click

from lodger.app import App
from lodger.channels.cli.ask import model_option
from lodger.channels.cli.common import RedactingFormatter
from lodger.channels.cli.first_run import ensure_model
from lodger.config import Settings, load_settings
from lodger.core.errors import UsageError
from lodger.providers.slots import HOSTED_SLOTS, LOCAL_SLOTS
from lodger.service.background import cancel_all, log
from lodger.service.keep_warm import keep_warm
from lodger.service.watchdog import watchdog
from lodger.store.waiting import let_tasks_wait

if TYPE_CHECKING:
    from lodger.service.postgres.fenced import FencedTurns

GRACE_SECONDS = 5


@click.command()
@model_option
def worker(model: str | None) -> None:
    """Run turns for a server that shares its PostgreSQL. Start as many as you like."""
    settings = load_settings(model=model)
    if not settings.database_url.startswith("postgres"):
        raise UsageError(
            "A worker needs PostgreSQL: set LODGER_DATABASE_URL=postgresql://... here and for the "
            "server. On SQLite, `lodger serve` runs the turns itself."
        )
    asyncio.run(_work(ensure_model(settings)))


async def _work(settings: Settings) -> None:
    async with App(settings) as app:
        handler = logging.StreamHandler()
        handler.setFormatter(RedactingFormatter(app.redact, "%(asctime)s %(message)s"))
        logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
        log.setLevel(logging.INFO)

        own_turns = _turns_of(app)  # first, since it names a missing extra
        from lodger.service.postgres.worker import Worker

        local = (await app.model.info()).local
        slots = settings.model_slots or (LOCAL_SLOTS if local else HOSTED_SLOTS)
        household = app.household
        worker = Worker(app.store.db, slots, lambda person: bool(household.people.find(person)))

        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        let_tasks_wait()
        beside = [
            asyncio.create_task(worker.serve(own_turns)),
            asyncio.create_task(household.for_each_member(lambda a: worker.serve(_turns_of(a)))),
            asyncio.create_task(keep_warm(app.model, app.prefix)),
        ]
        working = asyncio.create_task(worker.run(GRACE_SECONDS))
        working.add_done_callback(lambda _: stop.set())
        log.info("Working for %s with %s; slots: %s.", app.store.db, app.model.name, slots)
        with watchdog():
            try:
                await stop.wait()
                if working.done():
                    working.result()
            finally:
                await cancel_all([working])
                await cancel_all(beside)
        log.info("Stopped. Another worker resumes any turn that was left.")


def _turns_of(app: App) -> "FencedTurns":
    queue = app.service.queue
    from lodger.service.postgres.queue import PostgresQueue

    assert isinstance(queue, PostgresQueue)
    return queue.for_worker(app.service.runner.run)
