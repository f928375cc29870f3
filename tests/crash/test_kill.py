"""`kill -9` with a turn at each stage: every message is answered, and no command runs twice."""

import threading

from tests.support import eventually
from tests.support.cluster import Cluster
from tests.support.model_server import Say, call
from tests.telegram.bot_api import BotApi, flood

# What the command's call is reported as, by the stage that its turn had reached.
OUTCOMES = {
    "accepted": "ok",
    "in-the-model-call": "ok",
    "awaiting-approval": "ok",
    "in-the-command": "unknown",
    "after-its-result": "ok",
}


class Stages:
    """A model that runs one command for each message, and holds each turn at its stage."""

    def __init__(self):
        self.reached, self.revived = set(), threading.Event()

    def __call__(self, request):
        said = [m["content"] for m in request.messages if m["role"] == "user"]
        stage = said[-1].split()[0]
        if (stage, request.after_tool) in (
            ("in-the-model-call", False),
            ("after-its-result", True),
        ):
            self.reached.add(stage)
            self.revived.wait(240)
        if request.after_tool or stage == "before-delivery":
            return Say(f"Answered {stage}.")
        lingering = "; sleep 20" if stage == "in-the-command" else ""
        return call("exec", command=f"echo {stage} >> ran.txt{lingering}")


def test_a_kill_at_every_stage_of_a_turn(any_home, model):
    home, stages = any_home, Stages()
    model.play(stages)
    ran = home.write("ran.txt", "")
    with BotApi() as bot:
        home.env |= bot.env()
        bot.faults["sendMessage"] = [flood(1)] * 1000
        with Cluster(home, home.settings.database_url, slots=8) as cluster:
            store, server = cluster.store, cluster.server
            workers = [] if store.db.is_sqlite else [cluster.add_worker()]

            def send(stage, session=None, approvals="grant"):
                turns[stage] = cluster.send(stage, session or stage, approvals=approvals)

            turns = {}
            bot.write("before-delivery")
            eventually(store.parcels.count)
            send("in-the-model-call")
            send("after-its-result")
            send("awaiting-approval", approvals="ask")
            send("accepted", session="awaiting-approval")  # it waits its turn
            [approval] = eventually(store.approvals.pending)
            eventually(lambda: len(stages.reached) == 2)
            send("in-the-command")
            eventually(lambda: "in-the-command" in ran.read_text())
            assert store.turns.status(turns["accepted"]).state is None

            server.kill()
            for worker in workers:
                worker.kill()
                worker.wait()
            stages.revived.set()
            bot.faults.clear()
            server.start()
            if workers:
                cluster.add_worker()

            server.chat(f"/approve {approval.id}")
            records = {stage: cluster.record(turn) for stage, turn in turns.items()}
            eventually(lambda: store.parcels.count() == 0)
            assert bot.texts() == ["Answered before-delivery."]

    for stage, outcome in OUTCOMES.items():
        assert f"Answered {stage}." in records[stage]["response"]
        assert [made["status"] for made in records[stage]["toolCalls"]] == [outcome], stage
    assert sorted(ran.read_text().split()) == sorted(OUTCOMES)
    assert "unknown" in records["in-the-command"]["response"]
    assert any("outcome is unknown" in request.last for request in model.requests)
