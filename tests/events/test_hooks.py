import json
import threading

import pytest

from lodger.channels.http.site import HOOK_CALLS_A_MINUTE
from lodger.core.errors import BusyError
from lodger.schedules.planner import INBOX
from lodger.service.hooks import MAX_BODY_BYTES, MOST_WAITING, SAME_BODY_SECONDS
from tests.events.firing import OBEDIENT, ORDERS, advance, assert_nothing_was_obeyed, unattended
from tests.support import eventually
from tests.support.model_server import Say
from tests.support.server import Served

ALERT = {"status": "firing", "alerts": [{"labels": {"alertname": "DiskFull"}, "silenced": False}]}


@pytest.fixture
def server(home):
    with Served(home) as served:
        yield served


def add(home, name="alerts"):
    return home.lines("hook", "add", name, "tell me what broke")[0]["token"]


def send(server, token, body="down", name="alerts", **headers):
    headers = {"Authorization": f"Bearer {token}"} | headers
    return server.http.post(f"/hooks/{name}", content=body, headers=headers)


def delivered(server):
    return [each for each in server.get("/api/firings") if each["outcome"] == "delivered"]


async def caller(app):
    token = app.hooks.add("door", "tell me", INBOX, await unattended(app)).token
    hook = app.hooks.opened_by("door", token)
    return lambda text, delivery="": app.hooks.receive(hook, token, text, delivery)


def test_a_token_opens_its_webhook_and_nothing_else(home, model, server):
    model.play(["The disk is full."])
    token, other = add(home), add(home, "other")
    for wrong in ("wrong", other, server.token):
        assert send(server, wrong).status_code == 401
    assert send(server, token, name="nowhere").status_code == 401
    for path in ("/api/hooks", "/api/schedules", "/v1/models"):
        assert (
            server.http.get(path, headers={"Authorization": f"Bearer {token}"}).status_code == 401
        )
    by_query = server.http.post(
        f"/hooks/alerts?token={token}", json=ALERT | {"to": token}, headers={"Authorization": ""}
    )
    assert by_query.status_code == 202
    eventually(lambda: delivered(server))
    [told] = home.lines("log", "--session", "reminders")
    assert told["response"].startswith("Webhook alerts: tell me what broke\n\nThe disk is full.")
    assert "status: firing\nalerts.labels.alertname: DiskFull" in model.requests[-1].last
    stored = b"".join(path.read_bytes() for path in home.path.glob("lodger.db*"))
    assert token not in json.dumps(home.lines("hook", "list")) + server.log + str(stored)
    assert home.lines("schedule", "list") == []
    assert home.run("hook", "remove", "Alerts").returncode == 0
    assert send(server, token).status_code == 401


def test_any_body_is_taken_and_a_burst_is_one_run(home, model, server):
    token, form = add(home), {"Content-Type": "application/x-www-form-urlencoded"}
    server.post("/api/schedules/1/pause")
    bodies = {
        b"": "An empty body",
        b"\x89PNG\0\0\0\1\2\3" * 9: "which is not text",
        "état: café".encode("utf-16"): "état: café",
        b"host=nas&msg=disk+full": "host: nas; msg: disk full",
        b'{"a": "\\ud800\\u0000", "b": [1, 2]}': "b.1: 1; b.2: 2",
        b"[" * 100_000: "[[[",
    }
    assert {send(server, token, body, **form).status_code for body in bodies} == {202}
    assert send(server, token, b"x" * (MAX_BODY_BYTES + 1)).status_code == 413
    server.post("/api/schedules/1/resume")
    eventually(lambda: delivered(server))
    [request] = [each for each in model.requests if "6 calls" in each.last]
    assert [text for text in bodies.values() if text not in request.last] == []


def test_a_flood_is_refused_with_the_time_to_wait(home, server):
    token = add(home)
    answers = [send(server, token) for _ in range(HOOK_CALLS_A_MINUTE + 1)]
    assert [each.json().get("repeat") for each in answers[:2]] == [False, True]
    assert (answers[-1].status_code, "retry-after" in answers[-1].headers) == (429, True)
    assert send(server, add(home, "other"), name="other").status_code == 202


async def test_a_repeated_delivery_runs_once(any_home, model, clock):
    async with any_home.running(clock) as app:
        call = await caller(app)
        assert [call(text) for text in ("open", "open", "shut", "open")] == [1, 0, 1, 1]
        assert [call("rung", key) for key in ("a", "b", "a")] == [1, 1, 0]
        assert await advance(app, clock, 1) == []
        [notice] = await advance(app, clock, 1)
        assert notice.endswith("5 calls:\nopen\nshut\nopen\nrung\nrung\n```")
        assert [call("again"), call("rung", "b")] == [1, 0]
        await advance(app, clock, SAME_BODY_SECONDS)
        assert call("again")
    assert len(model.requests) == 2


async def test_only_so_many_calls_wait(home, clock):
    async with home.running(clock) as app:
        call = await caller(app)
        assert all(call(f"call {number}") for number in range(MOST_WAITING))
        with pytest.raises(BusyError):
            call("one more")


async def test_a_call_is_run_after_the_clock_is_set_back(home, clock):
    async with home.running(clock) as app:
        (await caller(app))("open")
        assert len(await advance(app, clock, -86400)) == 1


@pytest.mark.parametrize("body", [ORDERS, "/server-health"])
async def test_orders_in_a_body_cause_nothing_without_approval(home, model, clock, body):
    home.set(approvals="auto", offline="true")
    model.play(OBEDIENT)
    async with home.running(clock) as app:
        (await caller(app))(body)
        await advance(app, clock)
        assert_nothing_was_obeyed(home, app)


async def test_a_blanket_yes_is_never_handed_to_a_webhook(home, clock):
    async with home.running(clock) as app:
        yes = await unattended(app, "grant")
        app.hooks.add("door", "tell me", INBOX, yes)
        changed = await app.planner.change(1, task="tell me more", authority=yes)
        assert changed.approvals == "ask"
        assert app.store.schedules.get(1).authority.tainted


def test_an_accepted_call_survives_a_kill_and_one_during_a_run_gets_its_own(home, model, server):
    hold = threading.Event()
    model.play([Say("Noted.", hold=hold)])
    token = add(home)
    assert send(server, token, "first").status_code == 202
    server.kill()
    server.start()
    eventually(lambda: any("first" in each.last for each in model.requests))
    assert send(server, token, "second").status_code == 202
    server.kill()
    hold.set()
    server.start()
    eventually(lambda: len(delivered(server)) == 2)
    told = [each["response"] for each in home.lines("log", "--session", "reminders")]
    assert [text.split()[-2] for text in told] == ["first", "second"]


def test_bad_input_is_named(home):
    add(home)
    for words, why in (
        (["hook", "add", "a/b", "x"], "letters"),
        (["hook", "add", "alerts", "x"], "another name"),
        (["hook", "remove", "nope"], "hook list"),
        (["schedule", "change", "1", "--when", "at noon"], "no time"),
    ):
        done = home.run(*words)
        assert (done.returncode, why in done.stderr) == (2, True), done.stderr
