"""Makes a new database, migrates an old one, and refuses a newer one untouched."""

import time
from pathlib import Path

from sqlalchemy import inspect, text

from lodger.core.errors import StorageError
from lodger.store.database import SCHEMA_PREFIX, Database
from lodger.store.tables import metadata

FORMAT_VERSION = 5
MIGRATIONS = Path(__file__).parent / "migrations"


def stored_version(db: Database) -> int:
    """0 for an empty database."""
    with db.explained():
        if not inspect(db.connection).has_table("alembic_version"):
            return 0
    row = db.first(text("SELECT version_num FROM alembic_version"))
    if row is None or not row[0].isdigit() or int(row[0]) > FORMAT_VERSION:
        db.close_untouched()
        raise StorageError(
            f"The database {db} comes from a newer release of lodger (its format is "
            f"{row[0] if row else 'unknown'}; this release reads up to {FORMAT_VERSION}). "
            "It was not changed. Upgrade lodger."
        )
    return int(row[0])


def prepare(db: Database, backups: Path) -> None:
    version = stored_version(db)
    if version == FORMAT_VERSION:
        return
    if version:
        from lodger.store.snapshot import write_snapshot

        write_snapshot(db, backups / f"format-{version}-{time.strftime('%Y%m%d-%H%M%S')}.db")
    elif db.is_sqlite:
        _use_write_ahead_log(db)
    with db.transaction(), db.explained():
        db.take_time()
        db.lock("the schema")
        version = stored_version(db)  # another process may have been first
        if version == 0:
            _create(db)
        elif version < FORMAT_VERSION:
            _migrate(db)


def people_with_schemas(db: Database) -> list[str]:
    query = text("SELECT nspname FROM pg_namespace WHERE starts_with(nspname, :prefix) ORDER BY 1")
    rows = () if db.is_sqlite else db.rows(query, {"prefix": SCHEMA_PREFIX})
    return [row[0].removeprefix(SCHEMA_PREFIX) for row in rows]


def _use_write_ahead_log(db: Database) -> None:
    # This switch ignores the busy time-out, and two first runs may race for it.
    for attempts_left in reversed(range(20)):
        try:
            db.run("PRAGMA journal_mode = WAL").close()
            return
        except StorageError:
            if not attempts_left:
                raise
            time.sleep(0.05)


def _create(db: Database) -> None:
    """Straight from the tables, since Alembic takes longer to import than a whole turn."""
    if db.schema:
        db.run(f"CREATE SCHEMA IF NOT EXISTS {db.schema}")
    metadata.create_all(db.connection, checkfirst=False)
    db.run("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)")
    db.run(f"INSERT INTO alembic_version VALUES ('{FORMAT_VERSION}')")


def _migrate(db: Database) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": db.connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, str(FORMAT_VERSION))
