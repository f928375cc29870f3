"""A household with a real server and real workers."""

import threading

import pytest

from tests.support import eventually
from tests.support.cluster import Cluster, echo
from tests.support.model_server import Say, call
from tests.telegram.bot_api import BotApi

CONNECTIONS = (
    "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() "
    "AND application_name = 'lodger' AND pid <> pg_backend_pid()"
)
SERVER_AND_WORKER = 3 + 3


class Member:
    def __init__(self, cluster, name):
        [self.row] = cluster.home.lines("people", "add", name)
        self.id = cluster.store.people.named(name).id
        self.workspace = cluster.home.path / "people" / self.id / "workspace"
        self._http = cluster.server.http
        self._headers = {"Authorization": f"Bearer {self.row['token']}"}

    def post(self, path, message, session="talk"):
        body = {"message": message, "sessionId": session}
        return self._http.post(path, json=body, headers=self._headers).raise_for_status().json()

    def chat(self, message):
        return self.post("/api/chat", message)["response"]


@pytest.fixture
def cluster(home, postgres_url):
    with Cluster(home, postgres_url, slots=4) as started:
        yield started


def test_a_worker_serves_each_person_apart_from_when_they_come_until_they_go(cluster, model, home):
    never = threading.Event()

    def answer(request):
        if "Note" in request.last:
            return call("write_file", path="note.txt", content="hers")
        return Say("Never.", hold=never) if "Ponder" in request.last else echo(request)

    model.play(answer)
    worker = cluster.add_worker()
    assert cluster.server.chat("my secret", "talk")["response"] == "Heard my secret."

    ana, bo = Member(cluster, "Ana"), Member(cluster, "Bo")
    ana.chat("Note this in note.txt")
    assert (ana.workspace / "note.txt").read_text() == "hers"
    assert not (home.workspace / "note.txt").exists()
    assert not any("my secret" in request.text for request in model.requests[1:])

    asked = len(model.requests)
    ana.post("/api/turns", "Ponder")
    model.wait_for(asked + 1)
    ana.post("/api/turns", "left waiting")
    # Their conversations have the same name as her busy one.
    assert bo.chat("hello") == "Heard hello."
    assert cluster.server.chat("again", "talk")["response"] == "Heard again."
    eventually(lambda: len(cluster.store.db.rows(CONNECTIONS)) == SERVER_AND_WORKER + 2 * 2)

    assert home.run("people", "remove", "Ana").returncode == 0
    eventually(lambda: cluster.jobs() == 0)
    eventually(lambda: len(cluster.store.db.rows(CONNECTIONS)) == SERVER_AND_WORKER + 2)
    assert not any("left waiting" in request.text for request in model.requests)
    assert bo.chat("still here") == "Heard still here."
    assert "Traceback" not in cluster.log(worker) + cluster.server.log


def test_a_members_question_goes_to_the_owner_and_outlasts_her_worker(cluster, model):
    model.play([call("delete_file", path="old.txt"), "Done."])
    ana, doomed = Member(cluster, "Ana"), cluster.add_worker()
    (ana.workspace / "old.txt").write_text("old")
    ana.post("/api/turns", "Delete old.txt")
    [approval] = eventually(lambda: cluster.store.approvals.pending())
    doomed.kill()
    cluster.add_worker()
    cluster.server.chat(f"/approve {approval.id}")
    eventually(lambda: cluster.jobs() == 0)
    assert not (ana.workspace / "old.txt").exists()


def test_a_worker_puts_a_reminder_into_someone_elses_schedule(cluster, model):
    model.play([call("remind_person", person="owner", when="in 1 second", task="bins"), "Done."])
    ana = Member(cluster, "Ana")
    cluster.add_worker()
    assert "Scheduled a reminder for the owner" in ana.chat("Remind the owner of the bins")
    [firing] = eventually(lambda: cluster.server.get("/api/firings"))
    assert firing["result"] == "bins (from Ana)"


def test_a_chat_message_is_answered_by_a_worker_as_its_sender(home, model, postgres_url):
    model.play(echo)
    with BotApi() as bot:
        home.env |= bot.env()
        with Cluster(home, postgres_url) as cluster:
            cluster.add_worker()
            ana = Member(cluster, "Ana")
            bot.write(ana.row["pairingCode"], user=555)
            bot.texts(1)
            bot.write("hers", user=555)
            bot.texts(2)
            bot.write("his")
            sent = [(c.params["chat_id"], c.text) for c in bot.wait("sendMessage", 3)[1:]]
            assert [(int(chat) == 555, text) for chat, text in sent] == [
                (True, "Heard hers."),
                (False, "Heard his."),
            ]
            assert [record.user_input for record in cluster.store.records.each()] == ["his"]
