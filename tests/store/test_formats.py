"""Every stored format opens whole, and a newer one is left alone."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import inspect

from lodger.core.turn import Submission
from lodger.service.commands import dispatch
from lodger.store.schema import FORMAT_VERSION, stored_version
from lodger.store.snapshot import open_file
from lodger.store.usage import usage_by_month
from tests.support.cluster import open_store
from tests.support.home import Clock, Home, until
from tests.support.postgres import shared_postgres

HOMES = Path(__file__).parent / "homes"
every_format = pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))


def move_in(home, version):
    stored = HOMES / f"format-{version}"
    shutil.copytree(stored / "home", home.path, dirs_exist_ok=True)
    home.set(sandbox=False)
    if home.settings.database_url:
        (home.path / "lodger.db").unlink()
        with psycopg.connect(home.settings.database_url) as connection:
            connection.execute((stored / "postgresql.sql").read_text())


async def assert_whole(home, model):
    """All that `make_home` left there, with its unfinished turn carried to the end."""
    model.play(["Noted."])
    async with home.running(Clock()) as app:
        store = app.store
        [record] = store.records.last(5, "keys")
        assert (record.response, record.tool_calls[0].status) == ("Noor has it. 🔑", "ok")
        assert len(store.conversations.messages("keys")) == 4
        assert len(store.archive.steps(record.turn_id)) == 2
        assert store.rules.pairs() == (("exec", "uptime"),)
        assert store.state.get("telegram.offset") == "41"
        assert [parcel.delivery.text for parcel in store.parcels.heads()] == [record.response]
        assert {hit.session_id for hit in store.search.messages("spare key")} == {"keys"}
        [approval] = app.service.approvals.pending()
        app.service.approvals.answer(approval.id, "once")
        resumed = await until(lambda: store.records.final(approval.turn_id))
    assert resumed.response.startswith("Noted.")
    assert (home.workspace / "ran.txt").read_text() == "ran\n"
    assert (await home.ask("And now?", "keys")).turn_id > resumed.turn_id
    assert "Noor has it." in model.requests[-1].text


def shape(home):
    """The schema, whatever order its parts were made in."""
    with open_store(home) as store:
        look = inspect(store.db.connection)
        parts = (look.get_columns, look.get_foreign_keys, look.get_unique_constraints)
        tables = {
            name: sorted(repr(item) for part in parts for item in part(name))
            for name in look.get_table_names()
            if not name.startswith("procrastinate")
        }
        rest = store.db.rows(
            "SELECT sql FROM sqlite_master WHERE type != 'table' AND sql NOT NULL"
            if store.db.is_sqlite
            else "SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'"
        )
    return tables, sorted(row[0] for row in rest if "procrastinate" not in row[0])


@every_format
async def test_a_stored_home_opens_whole_with_todays_schema(any_home, model, version, tmp_path):
    move_in(any_home, version)
    fresh = Home(tmp_path / "fresh")
    if any_home.settings.database_url:
        fresh.set(database_url=shared_postgres().new_database())
    assert shape(any_home) == shape(fresh)
    assert any_home.settings.max_steps == 12
    with open_store(any_home) as store:
        assert version >= 5 or store.inbox.newest() == []  # an upgrade leaves nothing unread
        counted = sum(month.total.input_tokens for month in usage_by_month(store.db, UTC, 99))
        assert 0 < counted == sum(record.usage.input_tokens for record in store.records.each())
    await assert_whole(any_home, model)
    if version >= 2:
        with open_store(any_home) as store:
            assert [fact.text for fact in store.facts.all()] == ["The cat is called Pilchard."]
            assert store.schedules.get(1).task == "Feed the cat"
    if version >= 4:
        with open_store(any_home) as store:
            assert str(store.schedules.get(2).source) == "exec:cat notes.txt"
            assert store.sightings.get(2).text == "The spare key is with Noor."
            assert store.hooks.take_calls(store.hooks.find("door").schedule_id, 0) == ["Noor rang."]
    if version >= 5:
        with open_store(any_home) as store:
            sent, _ = store.records.last(2, "sent")
            copy = store.sent_files.find(sent.turn_id, sent.files[0])
            assert b"".join(store.sent_files.chunks(copy)) == b"The spare key is with Noor.\n"
            assert "Reminder: water the fern" in [item.text for item in store.inbox.newest()]
            assert store.conversations.get("sent").title == "My notes"
    assert len(list(any_home.path.glob("backups/*"))) == (version < FORMAT_VERSION)


def test_an_old_side_task_keeps_its_parent(home):
    move_in(home, 4)
    with closing(sqlite3.connect(home.path / "lodger.db")) as db, db:
        db.execute(
            "INSERT INTO conversations VALUES ('s', '', 'subagent', 'keys', '', 0, '{}', 1, 1)"
        )
    with open_store(home) as store:
        [side] = store.conversations.side_tasks("keys")
        assert (side.id, side.route, store.conversations.get("keys").route) == (
            "s",
            "",
            "telegram:7",
        )


@every_format
async def test_an_old_turn_can_be_retried(home, model, version):
    move_in(home, version)
    model.play("Ask Noor.")
    async with home.running(Clock()) as app:
        turn = await dispatch(app.service, Submission("keys", "/retry"))
        assert (await app.service.result(turn)).response == "Ask Noor."
    assert "Who has the spare key?" in model.requests[-1].text
    assert "Noor has it." not in model.requests[-1].text


async def test_the_copy_made_before_a_migration_can_be_restored(any_home, model, tmp_path):
    move_in(any_home, 1)
    assert any_home.lines("log")
    [copy] = any_home.path.glob("backups/format-1-*.db")
    with closing(open_file(copy)) as db:
        assert stored_version(db) == 1
    assert copy.stat().st_mode & 0o777 == 0o600

    other = Home(tmp_path / "other", **model.env(), LODGER_SANDBOX="no")
    assert other.run("restore", str(copy)).returncode == 0
    await assert_whole(other, model)


async def test_a_backup_of_an_older_format_restores_into_either_database(any_home, model, tmp_path):
    old, file = Home(tmp_path / "old"), str(tmp_path / "old.tar.gz")
    move_in(old, 1)
    assert old.run("backup", file).returncode == 0
    assert any_home.run("restore", file).returncode == 0
    any_home.set(sandbox=False)
    await assert_whole(any_home, model)


@pytest.mark.parametrize("ending", ["db.close()", "os._exit(0)"], ids=["closed", "killed"])
def test_a_newer_sqlite_database_is_refused_byte_for_byte(home, ending):
    move_in(home, FORMAT_VERSION)
    file, log = home.path / "lodger.db", home.path / "lodger.db-wal"
    newer = (
        f"import os, sqlite3; db = sqlite3.connect({str(file)!r}, isolation_level=None); "
        f"db.execute(\"UPDATE alembic_version SET version_num = '{FORMAT_VERSION + 1}'\"); {ending}"
    )
    subprocess.run([sys.executable, "-c", newer], check=True)
    before = [path.read_bytes() for path in (file, log) if path.exists()]
    old = str(HOMES / "format-1/home/lodger.db")
    for words in (["ask", "Hi"], ["restore", old]):
        done = home.run(*words)
        assert done.returncode == 1
        assert "newer release" in done.stderr
    assert [path.read_bytes() for path in (file, log) if path.exists()] == before


def test_a_newer_postgresql_database_is_refused_untouched(home, postgres_url):
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute("CREATE TABLE alembic_version AS SELECT '99' AS version_num")
        home.set(database_url=postgres_url)
        assert "newer release" in home.run("worker").stderr
        tables = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        assert tables.fetchall() == [("alembic_version",)]


def test_a_newer_backup_is_refused(home, tmp_path):
    file = shutil.copy(HOMES / "format-1/home/lodger.db", tmp_path / "newer.db")
    with closing(sqlite3.connect(file)) as db, db:
        db.execute("UPDATE alembic_version SET version_num = '99'")
    assert f"in {file} comes from a newer release" in home.run("restore", str(file)).stderr
