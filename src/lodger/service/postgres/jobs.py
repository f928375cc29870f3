"""Procrastinate, on lodger's own connection: a job is deferred in its turn's transaction."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from procrastinate.connector import BaseConnector
from procrastinate.jobs import Job, Status
from procrastinate.manager import JobManager
from procrastinate.schema import SchemaManager
from psycopg.types.json import Jsonb

from lodger.core.turn import Turn
from lodger.store.database import Database

QUEUE = "lodger"
TASK = "turn"
AT_ONCE = datetime.fromtimestamp(0, UTC)

_SCHEMA_VERSION = "SELECT obj_description(to_regclass('procrastinate_jobs'), 'pg_class')"


class Jobs:
    """A job says "run this conversation up to this turn", so a spare one does no harm."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.manager = JobManager(_Connector(db))
        _install_schema(db)

    def defer(self, turn: Turn, delay: float = 0) -> None:
        job = Job(
            queue=QUEUE,
            task_name=TASK,
            task_kwargs={"turn": turn.id},
            lock=turn.session_id,
            queueing_lock=None,
            priority=-1 if turn.options.background else 0,
            scheduled_at=self._after(delay) if delay else None,
        )
        self.manager.defer_job(job)

    def turn_ids(self) -> set[int]:
        return {last_turn(job) for job in self.manager.list_jobs(queue=QUEUE)}

    def held_by(self, worker_id: int | None, job_id: int | None = None) -> list[Job]:
        return self.manager.list_jobs(id=job_id, status=Status.DOING.value, worker_id=worker_id)

    def put_back(self, job: Job, delay: float = 0) -> None:
        assert job.id
        self.manager.retry_job_by_id(job.id, self._after(delay) if delay else AT_ONCE)

    def drop_up_to(self, turn: Turn) -> None:
        for job in self.manager.list_jobs(lock=turn.session_id, status=Status.TODO.value):
            if job.id and last_turn(job) <= turn.id:
                self.manager.cancel_job_by_id(job.id, delete_job=True)

    def _after(self, seconds: float) -> datetime:
        """By PostgreSQL's clock, since the machines' own may differ."""
        now: datetime = self._db.rows("SELECT now()")[0][0]
        return now.astimezone(UTC) + timedelta(seconds=seconds)


def last_turn(job: Job) -> int:
    turn_id = job.task_kwargs["turn"]
    assert isinstance(turn_id, int)
    return turn_id


class _Connector(BaseConnector):
    """The async methods never suspend, like every other call to the store."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def get_sync_connector(self) -> BaseConnector:
        return self

    def execute_query_all(self, query: str, **arguments: Any) -> list[dict[str, Any]]:
        adapted = {name: _with_json(value) for name, value in arguments.items()}
        result = self._db.run(query, adapted)
        return [row._asdict() for row in result] if result.returns_rows else []

    def execute_query_one(self, query: str, **arguments: Any) -> dict[str, Any]:
        return self.execute_query_all(query, **arguments)[0]

    def execute_query(self, query: str, **arguments: Any) -> None:
        self.execute_query_all(query, **arguments)

    async def execute_query_all_async(self, query: str, **arguments: Any) -> list[dict[str, Any]]:
        return self.execute_query_all(query, **arguments)

    async def execute_query_one_async(self, query: str, **arguments: Any) -> dict[str, Any]:
        return self.execute_query_one(query, **arguments)

    async def execute_query_async(self, query: str, **arguments: Any) -> None:
        self.execute_query(query, **arguments)


def _with_json(value: object) -> object:
    if isinstance(value, dict):
        return Jsonb(value)
    if isinstance(value, list):
        return [_with_json(item) for item in value]
    if isinstance(value, tuple):
        return tuple(_with_json(item) for item in value)
    return value


def _install_schema(db: Database) -> None:
    """Procrastinate leaves its migrations to us. A comment names the last one applied."""
    migrations = sorted(Path(SchemaManager.get_migrations_path()).glob("*.sql"))
    newest = migrations[-1].name
    if (db.rows(_SCHEMA_VERSION)[0][0] or "") >= newest:
        return
    with db.transaction():
        db.take_time()
        db.lock("the queue's schema")
        applied = db.rows(_SCHEMA_VERSION)[0][0]
        if applied is None:
            scripts: list[str] = [SchemaManager.get_schema()]
        else:
            scripts = [path.read_text() for path in migrations if path.name > applied]
        for script in scripts:
            db.run(script.replace("%", "%%"))
        db.run(f"COMMENT ON TABLE procrastinate_jobs IS '{newest}'")
