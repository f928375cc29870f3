"""The inbox on the server."""

import threading
from contextlib import closing
from http.client import HTTPConnection

import pytest

from lodger.app import App
from lodger.store.inbox import LONGEST_TEXT, MOST_ITEMS
from tests.support import eventually
from tests.support.home import say, submit, until
from tests.support.model_server import Say, call


def unread(server, **params):
    return server.get("/api/inbox", unread=True, **params)


def read(server, **which):
    server.http.post("/api/inbox/read", json=which).raise_for_status()


def run(server, task, kind="reminder"):
    made = server.post("/api/schedules", when="in 3 hours", task=task, kind=kind)
    server.post(f"/api/schedules/{made['id']}/run")
    return made


@pytest.fixture
def server(shared, llm):
    read(shared[0])
    return shared[0]


def test_unread_state_survives_a_crash_and_is_read_only_up_to_what_was_seen(server):
    for task in ("one", "two", "three"):
        run(server, task)
    server.kill()
    server.start()
    inbox = unread(server, limit=2)
    assert (inbox["unread"], inbox["kinds"]) == (3, {"reminder": 3})
    three, two = inbox["items"]
    read(server, upTo=two["id"])
    read(server, ids=[])
    assert server.http.post("/api/inbox/read", json={"id": three["id"]}).status_code == 400
    assert unread(server)["items"] == [three]
    assert server.http.delete(f"/api/conversations/{three['sessionId']}").is_success
    assert three["id"] not in [item["id"] for item in server.get("/api/inbox")["items"]]


def test_only_a_reply_that_nobody_got_is_unread(server):
    server.chat("I wait for this")
    assert unread(server)["unread"] == 0
    turn = server.post("/api/turns", message="I walk away")
    (item,) = eventually(lambda: unread(server)["items"])
    assert (item["kind"], item["text"], item["turnId"]) == ("reply", "Hello.", turn["turnId"])
    server.get(f"/api/turns/{turn['turnId']}")
    assert unread(server)["unread"] == 0


def test_a_client_that_hangs_up_finds_its_reply_in_the_inbox(server, llm):
    gone = threading.Event()
    llm.play([Say("Too late for you.", hold=gone)])
    with closing(HTTPConnection("127.0.0.1", server.port)) as client:
        client.request("POST", "/api/chat", '{"message": "Take your time"}', server.headers)
        llm.wait_for(1)
    unread(server)  # by its answer, the server has seen the line close
    gone.set()
    assert eventually(lambda: unread(server)["items"])[0]["text"] == "Too late for you."


def test_a_jobs_question_is_listed_while_it_waits_and_its_failed_step_is_a_failure(server, llm):
    llm.play([call("exec", command="sh -c 'exit 3'"), "All done."])
    job = run(server, "back up the photos", "job")
    (question,) = eventually(lambda: unread(server)["items"])
    assert question["kind"] == "question"
    assert all(part in question["text"] for part in (f"Job {job['id']}", "exit 3"))
    server.post(f"/api/approvals/{question['approvalId']}", answer="once")
    eventually(lambda: unread(server)["kinds"] == {"result": 1})
    assert unread(server)["failed"] == 1


def test_a_member_has_their_own_and_once_removed_is_sent_to_the_owner(server):
    token = server.post("/api/people", name="Ana")["token"]
    member = {"Authorization": f"Bearer {token}"}
    run(server, "the owner's")
    server.http.post("/api/inbox/read", json={}, headers=member).raise_for_status()
    assert server.http.get("/api/inbox", headers=member).json()["items"] == []
    assert unread(server)["unread"] == 1
    server.http.delete("/api/people/Ana")
    for answer in (
        server.http.get("/api/inbox", headers=member),
        server.http.post("/api/sign-in", json={"secret": token}),
    ):
        assert answer.status_code == 401
        assert "Ask the owner" in answer.text
        assert "LODGER_TOKEN" not in answer.text
    assert (
        "LODGER_TOKEN" in server.http.get("/api/me", headers={"Authorization": "Bearer a.b"}).text
    )


async def test_an_item_stands_or_falls_with_its_notice_and_the_inbox_is_bounded(any_home):
    async with App(any_home.settings) as app:
        inbox = app.store.inbox

        def fail_after_notice():
            with app.store.transaction():
                app.service.notify("s", "", "never said")
                raise OSError("the disk")

        with pytest.raises(OSError, match="the disk"):
            fail_after_notice()
        assert inbox.newest() == []
        app.service.notify("s", "", "old but unread " + "x" * 9000)
        with app.store.transaction():
            read_ones = [inbox.add("s", "reminder", "read") for _ in range(MOST_ITEMS - 1)]
            inbox.mark_read(read_ones)
        app.service.notify("s", "", "new", "model_error")
        newest, *rest, oldest = inbox.newest(MOST_ITEMS + 1)
        assert [item.id for item in reversed(rest)] == read_ones[1:]
        assert (newest.failed, oldest.unread, len(oldest.text)) == (True, True, LONGEST_TEXT + 1)
        assert sorted(inbox.unread_tally()) == [("s", "alert", False, 1), ("s", "alert", True, 1)]


async def test_a_reply_to_a_terminal_or_a_chat_app_is_not_filed(any_home, model):
    model.play("Hello.")
    async with any_home.running() as app:
        await say(app, "At the terminal", "a")
        turns = [submit(app, "In a chat app", "b", "telegram:1"), submit(app, "Unwatched", "c")]
        await until(lambda: all(app.store.records.final(turn.id) for turn in turns))
        assert [item.session_id for item in app.store.inbox.newest()] == ["c"]
        app.store.inbox.mark_read(session_id="c")
        assert app.store.inbox.newest() == []
