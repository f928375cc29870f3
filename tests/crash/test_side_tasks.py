"""A subagent resumes after `kill -9`, as its parent does."""

from tests.support import eventually
from tests.support.cluster import Cluster
from tests.support.model_server import call


def two_side_tasks(second_command):
    def script(request):
        done = sum(message["role"] == "tool" for message in request.messages)
        if "spawn_subagent" in request.tools:
            return call("spawn_subagent", task=f"Errand {done}") if done < 2 else "All done."
        commands = ["echo b >> ran.txt", second_command]
        commands = commands if "Errand 1" in request.text else ["echo a >> ran.txt"]
        return call("exec", command=commands[done]) if done < len(commands) else "Errand done."

    return script


def test_its_waiting_question_can_still_be_answered(any_home, model):
    model.play(two_side_tasks("echo c >> ran.txt"))
    with Cluster(any_home, any_home.settings.database_url) as cluster:
        server, store = cluster.server, cluster.store
        worker = None if store.db.is_sqlite else cluster.add_worker()
        turn = cluster.send("Delegate", "one")
        for _ in "ab":
            [approval] = eventually(store.approvals.pending)
            server.chat(f"/approve {approval.id}")
        [approval] = eventually(store.approvals.pending)
        owner, asked = store.turns.status(turn).owner, len(model.requests)

        if worker:
            worker.kill()
            cluster.add_worker()
        else:
            server.kill()
            server.start()
        eventually(lambda: store.turns.status(turn).owner != owner)
        assert store.approvals.pending() == [approval]
        server.chat(f"/approve {approval.id}")

        record = cluster.record(turn)
        assert [made["status"] for made in record["toolCalls"]] == ["ok", "ok"]
        assert len(store.conversations.side_tasks("one")) == 2
    assert len(model.requests) == asked + 2  # each one's closing words
    assert (any_home.workspace / "ran.txt").read_text().split() == ["a", "b", "c"]


def test_its_interrupted_command_is_reported_and_not_repeated(home, model):
    model.play(two_side_tasks("echo c >> ran.txt; sleep 20"))
    ran = home.write("ran.txt", "")
    with Cluster(home) as cluster:
        turn = cluster.send("Delegate", "one", approvals="grant")
        eventually(lambda: "c" in ran.read_text())
        cluster.server.kill()
        cluster.server.start()
        response = cluster.record(turn)["response"]
    assert "All done." in response
    assert "outcome is unknown" in response
    assert ran.read_text().split() == ["a", "b", "c"]
