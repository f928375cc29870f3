"""While another program holds a lock, writes wait and everything else goes on."""

import asyncio
import json
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import psycopg
import pytest

from lodger.store.waiting import let_tasks_wait
from tests.support import eventually
from tests.support.cluster import Cluster, echo, open_store
from tests.support.model_server import Say, call


@contextmanager
def locked(home, statement="LOCK TABLE turns, messages, state IN EXCLUSIVE MODE"):
    if url := home.settings.database_url:
        with psycopg.connect(url) as other:
            other.execute(statement)
            yield
    else:
        with closing(sqlite3.connect(home.path / "lodger.db", timeout=10)) as other:
            other.execute("BEGIN IMMEDIATE")
            yield


@pytest.fixture
def cluster(any_home):
    with Cluster(any_home, any_home.settings.database_url, slots=4) as started:
        if not started.store.db.is_sqlite:
            started.add_worker()
        yield started


def test_reads_and_streams_go_on_while_writes_wait(cluster, model):
    """A stalled server would answer only after refusing the writes that it waited for."""
    server, hold, pause = cluster.server, threading.Event(), threading.Event()
    slow = Say("Still here, and talking.", hold=hold, pause=pause, piece=12)
    model.play(lambda request: slow if "Talk" in request.last else echo(request))
    talking = cluster.send("Talk", "streamed")
    model.wait_for(1)
    with ThreadPoolExecutor(12) as pool:
        with locked(cluster.home):
            waiting = [pool.submit(server.chat, f"note {n}", f"s{n % 3}") for n in range(12)]
            with server.http.stream("GET", f"/api/turns/{talking}/events") as stream:
                events = (json.loads(x[5:]) for x in stream.iter_lines() if x.startswith("data:"))
                hold.set()
                next(each for each in events if each["event"]["type"] == "text")
            pause.set()
            for _ in range(20):
                assert server.get("/health") == {"status": "ok"}
                assert server.get(f"/api/turns/{talking}")["record"] is None
            assert not any(each.done() for each in waiting)
        replies = [each.result()["response"] for each in waiting]
    assert replies == [f"Heard note {n}." for n in range(12)]
    assert cluster.record(talking)["response"] == slow.text
    assert len(list(cluster.store.records.each())) == 13


def test_a_commands_result_outlasts_a_lock_that_refuses_new_messages(home, model):
    command = "echo once >> ran.txt; until [ -e go ]; do sleep 0.05; done; echo finished"
    model.play([call("exec", command=command), "Done."])
    with Cluster(home) as cluster:
        turn = cluster.send("Run it", "one", approvals="grant")
        eventually((home.workspace / "ran.txt").exists)
        with locked(home):
            home.write("go", "")
            refused = cluster.server.http.post("/api/chat", json={"message": "Anyone?"})
            eventually(lambda: "waits to be saved" in cluster.server.log)
        [made] = cluster.record(turn)["toolCalls"]
    assert (refused.status_code, "locked by another program" in refused.text) == (503, True)
    assert (made["status"], "finished" in made["result"]) == ("ok", True)
    assert (home.workspace / "ran.txt").read_text() == "once\n"


def test_on_postgresql_a_locked_row_holds_up_only_its_conversation(home, postgres_url, model):
    model.play(echo)
    with Cluster(home, postgres_url, slots=4) as cluster, ThreadPoolExecutor() as pool:
        cluster.add_worker()
        cluster.server.chat("first", "held")
        with locked(home, "SELECT 1 FROM conversations WHERE id = 'held' FOR UPDATE"):
            waiting = pool.submit(cluster.server.chat, "second", "held")
            eventually(lambda: cluster.store.db.rows("SELECT 1 FROM pg_locks WHERE NOT granted"))
            assert cluster.server.chat("other", "free")["response"] == "Heard other."
            assert not waiting.done()
        assert waiting.result()["response"] == "Heard second."


async def test_waiting_writes_keep_their_order_and_outlast_a_cancellation(home):
    async def append(number):
        with store.transaction():
            store.state.set("order", (store.state.get("order") or "") + str(number))
        await asyncio.Event().wait()

    let_tasks_wait()
    with open_store(home) as store:
        with locked(home):
            writers = [asyncio.create_task(append(number)) for number in range(6)]
            await asyncio.sleep(0.05)
            for writer in writers:
                writer.cancel()
            await asyncio.sleep(0.05)
            assert store.state.get("order") is None
        await asyncio.wait(writers)
        assert store.state.get("order") == "012345"
        assert all(writer.cancelled() for writer in writers)
