"""Each member's store is a schema of its own, and shares nothing with another's."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import psycopg
import pytest

from lodger.app import App
from lodger.core.errors import StorageError
from lodger.core.events import Text, TurnEvent
from lodger.service.background import cancel_all
from lodger.store import schema
from lodger.store.database import Database
from lodger.store.waiting import let_tasks_wait
from tests.support.home import submit, until


@pytest.fixture
async def apps(home, postgres_url):
    home.set(database_url=postgres_url)
    async with App(home.settings) as owner:
        owner.household.people.add("Ana")
        owner.household.people.add("Bo")
        yield owner.household.apps()


async def test_no_query_falls_through_to_the_owners_tables(apps, postgres):
    owner, ana, _ = apps
    owner.store.state.set("secret", "the owner's")
    with ana.store.transaction():
        submit(ana, "Hi")  # which visits the queue, in the owner's schema
        assert ana.store.state.get("secret") is None
    postgres.stop()
    postgres.start()
    assert ana.store.state.get("secret") is None
    ana.store.db.run("DROP TABLE state")
    with pytest.raises(StorageError, match="does not exist"):
        ana.store.state.get("secret")


async def test_a_members_job_is_stored_with_its_turn_or_not_at_all(apps):
    owner, ana, _ = apps
    with pytest.raises(KeyError), ana.store.transaction():  # noqa: PT012
        submit(ana, "withdrawn")
        raise KeyError
    submit(ana, "kept", "talk")
    [job] = owner.store.db.rows("SELECT lock FROM procrastinate_jobs")
    assert job.lock == f"{ana.settings.member.id}/talk"


def test_processes_that_race_to_make_a_schema_all_succeed(postgres_url, tmp_path):
    def prepare(_):
        with closing(Database(postgres_url, "ana_1")) as db:
            schema.prepare(db, tmp_path)
            return schema.stored_version(db)

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(prepare, range(4))) == {schema.FORMAT_VERSION}
    with closing(Database(postgres_url)) as db:
        assert schema.stored_version(db) == 0


async def test_locks_and_duties_of_one_name_dont_clash(apps):
    owner, ana, bo = apps
    with owner.store.transaction(), ana.store.transaction(), bo.store.transaction():
        for app in apps:
            app.store.db.lock("session talk")
    holders = []

    async def hold(app):
        holders.append(app)
        await asyncio.Future()

    tasks = [
        asyncio.create_task(a.machinery.duties.perform("poll", partial(hold, a))) for a in apps
    ]
    try:
        await until(lambda: len(holders) == 3)
        holding = "SELECT DISTINCT pid FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 2"
        mine = " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
        assert len(owner.store.db.rows(holding + mine)) == 1
        await cancel_all([tasks[1]])
        await until(lambda: not ana.machinery.duties.is_performed("poll"))
        assert owner.machinery.duties.is_performed("poll")
        assert bo.machinery.duties.is_performed("poll")
    finally:
        await cancel_all(tasks)


async def test_events_from_another_process_reach_only_their_person(apps, home):
    async with App(home.settings) as elsewhere:
        owner, ana, bo = (app.machinery.bus for app in apps)
        with owner.subscribe(None) as a, ana.subscribe(None) as b, bo.subscribe(None) as c:
            listening = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND "
            await until(lambda: elsewhere.store.db.rows(listening + "query ^@ 'LISTEN'"))
            for number, app in enumerate(elsewhere.household.apps()):
                app.machinery.bus.publish(TurnEvent("talk", 1, Text(f"for {number}")))
            await until(lambda: a.qsize() and b.qsize() and c.qsize())
            heard = [
                [each.get_nowait().event.text for _ in range(each.qsize())] for each in (a, b, c)
            ]
    assert heard == [["for 0"], ["for 1"], ["for 2"]]


async def test_a_wait_in_the_owners_store_lets_no_task_into_a_members_transaction(
    apps, postgres_url
):
    owner, ana, _ = apps

    async def failing():
        with ana.store.transaction():
            ana.store.state.set("first", "undone")
            owner.store.state.get("anything")
            raise KeyError

    async def meanwhile():
        await until(lambda: other.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone())
        ana.store.state.set("second", "kept")
        other.rollback()

    assert ana.store.state.get("first") is None
    let_tasks_wait()
    with psycopg.connect(postgres_url) as other:
        other.execute("LOCK TABLE state")
        ends = await asyncio.gather(failing(), meanwhile(), return_exceptions=True)
    assert [type(end) for end in ends] == [KeyError, type(None)]
    assert (ana.store.state.get("first"), ana.store.state.get("second")) == (None, "kept")
