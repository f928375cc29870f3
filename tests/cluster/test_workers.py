"""A server and workers, each a real process, on one PostgreSQL."""

import json
import os
import signal
import threading

import psycopg
import pytest

from tests.support import eventually
from tests.support.cluster import Cluster, echo
from tests.support.model_server import ModelServer, Say, call


@pytest.fixture
def cluster(home, postgres_url):
    with Cluster(home, postgres_url) as started:
        yield started


def test_turns_wait_for_a_worker_and_run_in_order_on_its_own_model(cluster, model):
    turns = [cluster.send(f"message {n}", "one") for n in range(4)]
    eventually(lambda: "lodger worker" in cluster.server.log)
    stopped = cluster.send("never mind", "two")
    cluster.server.chat("/stop", "two")
    assert cluster.record(stopped)["status"] == "aborted"

    with ModelServer(echo) as own:
        cluster.add_worker(own)
        cluster.add_worker(own)
        replies = [cluster.record(turn)["response"] for turn in turns]
    assert replies == [f"Heard message {n}." for n in range(4)]
    assert [echo(request) for request in own.requests] == replies
    assert own.most_busy == 1
    assert not model.requests
    eventually(lambda: cluster.jobs() == 0)


def test_streaming_stop_and_approvals_cross_processes(cluster, model, home):
    cluster.add_worker()
    pause, long = threading.Event(), "Première ligne 🔑 " * 900
    model.play([Say(long + "end.", pause=pause, piece=6000)])
    body = {"message": "Talk", "stream": True}
    events = []
    with cluster.server.http.stream("POST", "/api/chat", json=body) as response:
        for line in response.iter_lines():
            if line.startswith("data:"):
                events.append(json.loads(line[5:])["event"])
                if events[-1]["type"] == "text":
                    pause.set()
    texts = [event["text"] for event in events if event["type"] == "text"]
    assert 1900 < len(texts[0]) <= 6000
    assert "".join(texts) == events[-1]["record"]["response"] == long + "end."

    model.play([call("exec", command="echo ran >> ran.txt"), "Other.", "Done."])
    asking = cluster.send("Run it", "asks")
    [approval] = eventually(lambda: cluster.store.approvals.pending())
    assert cluster.server.chat("Meanwhile")["response"] == "Other."  # the one slot is free
    cluster.server.chat(f"/approve {approval.id}")
    assert cluster.record(asking)["response"].startswith("Done.\n\n🧾 Ran ")
    assert (home.workspace / "ran.txt").read_text() == "ran\n"

    model.play([Say("Late.", hold=threading.Event())])
    slow = cluster.send("Think", "slow")
    model.wait_for(5)
    cluster.server.chat("/stop", "slow")
    assert cluster.record(slow)["status"] == "aborted"


def test_a_dead_workers_turn_is_resumed_in_order_without_repeating_its_command(
    cluster, model, home
):
    model.play([call("exec", command="echo ran >> ran.txt; sleep 30"), "First.", "Second."])
    doomed = cluster.add_worker()
    first = cluster.send("Run it", "one", approvals="grant")
    second = cluster.send("And then", "one", approvals="deny")
    eventually((home.workspace / "ran.txt").exists)
    cluster.add_worker()
    doomed.kill()

    record = cluster.record(first)
    assert [c["status"] for c in record["toolCalls"]] == ["unknown"]
    assert "First." in record["response"]
    assert cluster.record(second)["response"] == "Second."
    assert (home.workspace / "ran.txt").read_text() == "ran\n"


def test_a_worker_that_was_only_frozen_does_not_run_the_command_again(cluster, model, home):
    """It wakes to find the approval granted, while its successor is frozen in turn."""
    model.play([call("exec", command="echo $PPID >> ran.txt"), "Done."])
    frozen = cluster.add_worker()
    turn = cluster.send("Run it", "one")
    [approval] = eventually(lambda: cluster.store.approvals.pending())
    owner = cluster.store.turns.status(turn).owner
    os.kill(frozen.pid, signal.SIGSTOP)
    successor = cluster.add_worker()
    eventually(lambda: cluster.store.turns.status(turn).owner != owner)
    os.kill(successor.pid, signal.SIGSTOP)
    cluster.server.chat(f"/approve {approval.id}")

    os.kill(frozen.pid, signal.SIGCONT)
    eventually(lambda: "another process runs it now" in cluster.log(frozen))
    os.kill(successor.pid, signal.SIGCONT)
    assert [c["status"] for c in cluster.record(turn)["toolCalls"]] == ["ok"]
    assert len((home.workspace / "ran.txt").read_text().split()) == 1


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_a_restart_of_postgresql_loses_nothing(cluster, model, postgres, mode):
    hold = threading.Event()
    model.play(lambda request: Say(echo(request), hold=hold))
    worker = cluster.add_worker()
    turns = [cluster.send(f"message {n}", "one") for n in range(2)]
    model.wait_for(1)

    postgres.stop(mode)
    hold.set()
    refused = cluster.server.http.post("/api/chat", json={"message": "Anyone?"})
    assert refused.status_code == 503
    assert "Check that PostgreSQL is running" in refused.json()["error"]["message"]
    eventually(lambda: "Check that PostgreSQL is running" in cluster.log(worker))
    postgres.start()

    assert [cluster.record(t)["response"] for t in turns] == [
        "Heard message 0.",
        "Heard message 1.",
    ]
    body = {"message": "message 2", "sessionId": "one", "stream": True}
    assert '"started"' in cluster.server.http.post("/api/chat", json=body).text
    assert len(cluster.store.records.last(10, "one")) == 3
    assert "Traceback" not in cluster.log(worker) + cluster.server.log


def test_a_stopped_worker_finishes_its_turn_and_takes_no_other(cluster, model):
    model.play([Say("Finished.", delay=1)])
    worker = cluster.add_worker()
    first, second = cluster.send("One", "one"), cluster.send("Two", "two")
    model.wait_for(1)
    worker.terminate()
    assert worker.wait(30) == 0
    assert cluster.store.turns.status(first).done
    assert cluster.store.turns.status(second).owner is None


def test_ask_runs_its_own_turn_with_or_without_workers(cluster, home, model):
    assert home.run("ask", "Hi").stdout == "Hello.\n"
    with ModelServer(["From the worker."]) as own:
        cluster.add_worker(own)
        assert home.run("chat", stdin="Hi\nAgain\n").stdout.split() == ["Hello.", "Hello."]
        assert cluster.jobs() == 0

        model.play([Say("Never.", hold=threading.Event())])
        terminal = home.start("ask", "--session", "left", "Hi")
        model.wait_for(4)
        terminal.kill()
        [record] = eventually(lambda: cluster.store.records.last(1, "left"))
    assert record.response == "From the worker."


def test_the_queues_schema_follows_procrastinates_upgrades(home, postgres_url):
    from procrastinate.schema import migrations_path

    *older, _ = sorted(migrations_path.glob("*.sql"))
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        for path in older:
            connection.execute(path.read_text())
        connection.execute(f"COMMENT ON TABLE procrastinate_jobs IS '{older[-1].name}'")
        home.set(database_url=postgres_url)
        assert home.run("ask", "Hi").stdout == "Hello.\n"
        [note] = connection.execute("SELECT obj_description('procrastinate_jobs'::regclass)")
    assert note[0] > older[-1].name


def test_a_worker_needs_postgresql(home):
    done = home.run("worker")
    assert done.returncode == 2
    assert "LODGER_DATABASE_URL=postgresql://" in done.stderr
