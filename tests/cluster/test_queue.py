"""What Procrastinate's worker must keep doing for lodger, through outages and hand-overs."""

import threading
import time

import pytest

from lodger.app import App
from lodger.core.turn import Submission, TurnOptions
from lodger.service.postgres.heartbeats import STALL_SECONDS
from tests.support import eventually
from tests.support.cluster import Cluster, echo
from tests.support.home import submit
from tests.support.model_server import ModelServer, Say, call


@pytest.fixture
def cluster(home, postgres_url):
    with Cluster(home, postgres_url) as started:
        yield started


async def test_people_go_ahead_of_background_work(home, postgres_url, model):
    model.play(echo)
    home.set(database_url=postgres_url, model_slots=1)
    async with App(home.settings) as app:
        chore = submit(app, "chore", "one", background=True)
        submit(app, "question", "two")
        app.store.db.run("UPDATE procrastinate_jobs SET scheduled_at = NULL")
    async with home.running() as app:
        await app.service.result(chore)
    assert [echo(request) for request in model.requests] == ["Heard question.", "Heard chore."]


def test_jobs_of_the_last_release_and_turns_with_no_job_carry_on(cluster, model):
    model.play(echo)
    store = cluster.store

    def accept(text, session, status=None):
        store.conversations.ensure(session, text)
        turn = store.turns.add(Submission(session, text, "", options=TurnOptions())).id
        if status:
            store.db.run(
                "INSERT INTO procrastinate_jobs (queue_name, task_name, lock, args, status) "
                f"""VALUES ('lodger', 'turn', '{session}', '{{"turn": {turn}}}', '{status}')"""
            )
        return turn

    turns = [accept("begun", "a", "doing"), accept("next", "a", "todo"), accept("restored", "b")]
    store.turns.claim(turns[0], "77")
    cluster.add_worker()
    replies = [cluster.record(turn)["response"] for turn in turns]
    assert replies == ["Heard begun.", "Heard next.", "Heard restored."]
    eventually(lambda: cluster.jobs() == 0)


def test_a_stopped_worker_hands_over_a_long_turn_and_no_death_is_counted(cluster, model):
    model.play([Say("Never.", hold=threading.Event())])
    leaving = cluster.add_worker()
    turn = cluster.send("Think", "one")
    model.wait_for(1)
    with ModelServer(["Taken over."]) as own:
        successor = cluster.add_worker(own)
        leaving.terminate()
        assert leaving.wait(30) == 0
        assert cluster.record(turn)["response"] == "Taken over."
    assert "left a turn" not in cluster.log(successor)
    assert "Traceback" not in cluster.log(leaving)


def test_a_command_outlasts_an_outage_longer_than_a_workers_silence(cluster, model, home, postgres):
    command = "echo ran >> ran.txt; until [ -e go ]; do sleep 0.05; done"
    model.play([call("exec", command=command), "Done.", "Again."])
    workers = [cluster.add_worker(), cluster.add_worker()]
    turn = cluster.send("Run it", "one", approvals="grant")
    eventually((home.workspace / "ran.txt").exists)
    postgres.stop()
    time.sleep(STALL_SECONDS + 1)
    postgres.start()
    beating = "SELECT 1 FROM procrastinate_workers WHERE last_heartbeat > now() - interval '2s'"
    eventually(lambda: len(cluster.store.db.rows(beating)) == 2)
    home.write("go", "")

    assert [each["status"] for each in cluster.record(turn)["toolCalls"]] == ["ok"]
    assert cluster.server.chat("More", "one")["response"] == "Again."
    logs = "".join(map(cluster.log, workers))
    assert "left a turn" not in logs
    assert "Traceback" not in logs


def test_a_job_whose_end_could_not_be_noted_does_not_block_its_conversation(cluster, model):
    model.play(echo)
    db, worker = cluster.store.db, cluster.add_worker()
    db.run("CREATE TABLE pins (job bigint REFERENCES procrastinate_jobs)")
    with cluster.store.transaction():
        db.take_time()
        db.run(
            "CREATE FUNCTION pin() RETURNS trigger LANGUAGE plpgsql AS "
            "'BEGIN INSERT INTO pins VALUES (NEW.id); RETURN NEW; END'"
        )
        db.run("CREATE TRIGGER pin AFTER INSERT ON procrastinate_jobs FOR EACH ROW "
               "EXECUTE FUNCTION pin()")  # fmt: skip
    assert cluster.server.chat("one", "same")["response"] == "Heard one."
    eventually(lambda: "Keeping the queue" in cluster.log(worker))
    db.run("DROP TRIGGER pin ON procrastinate_jobs")
    db.run("DELETE FROM pins")
    assert cluster.server.chat("two", "same")["response"] == "Heard two."


def test_a_worker_that_the_queue_has_forgotten_registers_again(cluster, model):
    cluster.add_worker()
    eventually(lambda: cluster.store.db.run("DELETE FROM procrastinate_workers").rowcount)
    assert cluster.server.chat("Hi")["response"] == "Hello."
