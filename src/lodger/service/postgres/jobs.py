"""lodger's jobs in Procrastinate. One queue serves all people, and lies in the owner's schema.

A job says "run this conversation up to this turn", so a spare one does no harm.
"""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, timedelta
from pathlib import Path
from typing import Any

import procrastinate
import psycopg
from procrastinate.jobs import Job
from procrastinate.schema import SchemaManager
from psycopg_pool import PoolTimeout

from lodger.core.turn import Turn
from lodger.service.postgres.connections import connection_options, explained, own_connection
from lodger.store.connections import LOCK_WAIT_SECONDS
from lodger.store.database import Database

QUEUE = "lodger"
TASK = "turn"
# The pool doubles its pauses while PostgreSQL is away. Cut short, it is back as soon as that is.
POOL_PATIENCE_SECONDS = 2

_SCHEMA_NOTE = "SELECT obj_description(to_regclass('procrastinate_jobs'), 'pg_class')"

# Never opened: each job goes out on the connection of its turn's transaction.
_deferring = procrastinate.App(connector=procrastinate.SyncPsycopgConnector())
logging.getLogger("psycopg.pool").setLevel(logging.ERROR)  # `Outage` says it once, with the fix


def defer(db: Database, turn: Turn, delay: float = 0) -> None:
    # By PostgreSQL's clock, since the machines' own may differ.
    start = db.rows("SELECT now()")[0][0] + timedelta(seconds=delay) if delay else None
    with db.transaction(), db.in_common_schema(), explained(db):
        _deferring.configure_task(
            TASK,
            queue=QUEUE,
            lock=db.scoped(turn.session_id),
            priority=-1 if turn.options.background else 0,
            schedule_at=start and start.astimezone(UTC),
            connection=db.connection.connection.driver_connection,
        ).defer(turn=turn.id, **({"person": db.person} if db.person else {}))


def last_turn(job: Job) -> int:
    return int(str(job.task_kwargs["turn"]))


def person_of(job: Job) -> str:
    return str(job.task_kwargs.get("person", ""))


def session_of(job: Job) -> str:
    person, lock = person_of(job), job.lock or ""
    return lock.removeprefix(f"{person}/") if person else lock


@asynccontextmanager
async def opened_queue(db: Database) -> AsyncIterator[procrastinate.App]:
    connector = procrastinate.PsycopgConnector(
        kwargs=connection_options(db),
        configure=_set_up,
        min_size=1,
        max_size=1,
        timeout=POOL_PATIENCE_SECONDS,
        reconnect_timeout=POOL_PATIENCE_SECONDS,
    )
    app = procrastinate.App(connector=connector)
    try:
        with explained(db):
            try:
                await app.open_async()
            except PoolTimeout:  # which names no cause
                await (await own_connection(db)).close()
                raise
        yield app
    finally:
        await app.close_async()


async def _set_up(connection: psycopg.AsyncConnection[Any]) -> None:
    await connection.set_autocommit(True)  # so that a frozen process holds no row
    await connection.execute(f"SET lock_timeout = '{LOCK_WAIT_SECONDS}s'")


def install_schema(db: Database) -> None:
    """Procrastinate ships its migrations, but keeps no record of them. A comment names the last."""
    migrations = sorted(Path(SchemaManager.get_migrations_path()).glob("*.sql"))
    newest = migrations[-1].name
    with db.in_common_schema():
        if (db.rows(_SCHEMA_NOTE)[0][0] or "") >= newest:
            return
    with db.transaction(), db.in_common_schema():
        db.take_time()
        db.run("SELECT pg_advisory_xact_lock(hashtextextended('the queue''s schema', 0))")
        if applied := db.rows(_SCHEMA_NOTE)[0][0]:
            for path in migrations:
                if path.name > applied:
                    db.run(path.read_text().replace("%", "%%"))
        else:
            _apply_schema(db)
        db.run(f"COMMENT ON TABLE procrastinate_jobs IS '{max(newest, applied or '')}'")


def _apply_schema(db: Database) -> None:
    connector = procrastinate.SyncPsycopgConnector(kwargs=connection_options(db), min_size=1)
    with explained(db), procrastinate.App(connector=connector).open() as app:
        if not app.check_connection():  # or a process died before it wrote the comment
            app.schema_manager.apply_schema()
