"""`lodger worker`."""

import asyncio
import logging
import signal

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

        queue = app.service.queue  # first, since it names a missing extra
        from lodger.service.postgres.queue import PostgresQueue

        assert isinstance(queue, PostgresQueue)
        local = (await app.model.info()).local
        queue.slots = settings.model_slots or (LOCAL_SLOTS if local else HOSTED_SLOTS)

        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        let_tasks_wait()
        working = asyncio.create_task(app.service.work())
        working.add_done_callback(lambda _: stop.set())
        warming = asyncio.create_task(keep_warm(app.model, app.prefix))
        log.info("Working for %s with %s; slots: %s.", app.store.db, app.model.name, queue.slots)
        try:
            with watchdog():
                await stop.wait()
                if working.done():
                    working.result()
                await queue.drain(GRACE_SECONDS)
        finally:
            await cancel_all([working, warming])
        log.info("Stopped. Another worker resumes any turn that was left.")
