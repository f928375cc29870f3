import asyncio
import json
import threading
import time
from contextlib import asynccontextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from lodger.channels.notify.courier import POINTER, TRIES_BEFORE_POINTER, NotifyCourier
from lodger.core.delivery import Delivery
from lodger.schedules.planner import INBOX
from lodger.service.background import cancel_all
from lodger.service.outbox import QUESTION_GRACE
from lodger.store.schedules import ScheduleOrigin
from tests.events.firing import advance, unattended, watch
from tests.support import eventually
from tests.support.home import Clock, submit, until
from tests.support.model_server import call
from tests.support.server import Served


@asynccontextmanager
async def notifying(home, clock=time.time):
    async with home.running(clock) as app:
        outbox = asyncio.create_task(app.service.outbox.run({"notify": NotifyCourier(app)}))
        try:
            yield app
        finally:
            await cancel_all([outbox])


async def remind(app, text, *to):
    origin = ScheduleOrigin("reminders", to=app.destinations.chosen(to))
    app.scheduler.run_now((await app.planner.add("in 3 days", text, "reminder", origin)).id)


async def drained(app):
    await until(lambda: not app.store.parcels.count())


@pytest.fixture
def picky():
    """A service that takes Slack's or Mattermost's JSON, but nothing that says "spam"."""
    taken = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(400 if "spam" in body["text"] else 200)
            taken.extend([] if "spam" in body["text"] else [body["text"]])
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"mmost://127.0.0.1:{server.server_port}/hook1token2abc", taken
        server.shutdown()


def test_a_dead_address_holds_up_no_other_and_is_served_after_a_kill(home, ntfy, stopped_ntfy):
    up, down = ntfy.topic(), stopped_ntfy.topic()
    home.set(notify=f"{down.address},{up.address}")
    with Served(home) as server:
        for task in ("call the bank", "feed the cat"):
            added = server.post("/api/schedules", when="in 3 days", task=task)
            server.post(f"/api/schedules/{added['id']}/run")
        expected = ["Reminder: call the bank", "Reminder: feed the cat"]
        eventually(lambda: up.texts == expected and server.get("/api/status")["outbox"] == 2)
        eventually(lambda: "Delivery to notify:ntfy failed" in server.log)
        shown = [server.http.get(f"/api/{each}").text for each in ("status", "destinations")]
        server.kill()
        stored = b"".join(file.read_bytes() for file in home.path.glob("*.db*"))
        stopped_ntfy.start()
        server.start()
        eventually(lambda: not server.get("/api/status")["outbox"])
    assert up.texts == down.texts == expected
    assert b"notify:ntfy" in stored
    for topic in (up, down):
        assert topic.name not in server.log + "".join(shown)
        assert topic.name.encode() not in stored


def test_a_member_has_only_the_addresses_that_the_owner_gave_them(home, ntfy):
    own, hers = ntfy.topic(), ntfy.topic()
    home.set(notify=f"phone={own.address}")
    ana = {"Authorization": f"Bearer {home.lines('people', 'add', 'Ana')[0]['token']}"}
    assert home.run("people", "set", "Ana", "--notify", hers.address).returncode == 0
    with Served(home) as server:
        for headers, task in ((ana, "her tea"), (server.headers, "my tea")):
            new = {"when": "in 3 days", "task": task}
            server.http.post("/api/schedules", json=new, headers=headers).raise_for_status()
            server.http.post("/api/schedules/1/run", headers=headers).raise_for_status()
        refused = server.http.patch("/api/schedules/1", json={"to": ["phone"]}, headers=ana)
        eventually(lambda: own.texts and hers.texts)
    assert "Choose from page, notify, notify:ntfy;" in refused.text
    assert (own.texts, hers.texts) == (["Reminder: my tea"], ["Reminder: her tea"])
    assert home.run("notify", "test", "ana/ntfy").stdout == "Ana/ntfy: sent\n"
    assert (len(own.texts), len(hers.texts)) == (1, 2)


async def test_jobs_watches_webhooks_and_briefings_arrive(home, model, phone):
    model.play("All is well.")
    log, clock = home.write("backup.log", "started\n"), Clock()
    async with notifying(home, clock) as app:
        await app.planner.add("in 1 minute", "check the disk", "job")
        await app.planner.add("in 2 minutes", "my briefing", "briefing")
        await watch(app, str(log))
        token = app.hooks.add("door", "tell me", INBOX, await unattended(app)).token
        app.hooks.receive(app.hooks.opened_by("door", token), token, "it opened", "")
        log.write_text("started\nfailed\n")
        told = await advance(app, clock)
        await drained(app)
    assert len(told) == 4
    assert phone.texts == told


async def test_a_question_from_the_page_notifies_only_if_it_is_left_waiting(home, model, phone):
    clock = Clock()
    async with notifying(home, clock) as app:
        for name in ("answered", "waiting"):
            home.write(name, "x")
            model.play([call("delete_file", path=name), "I left it."])
            turn = submit(app, f"delete {name}", name, approvals="ask")
            [question] = await until(app.service.approvals.pending)
            if name == "answered":
                app.service.approvals.answer(question.id, "no")
                await app.service.result(turn)
        await remind(app, "stretch")
        await until(lambda: phone.texts)
        clock.now += QUESTION_GRACE
        await drained(app)
    reminder, asked = phone.messages
    assert reminder["message"] == "Reminder: stretch"
    assert asked["title"] == "lodger is waiting for your answer"
    assert question.summary in asked["message"]
    assert f"lodger approvals answer {question.id} once" in asked["message"]


async def test_a_job_asks_at_once_where_its_result_will_go(home, model, ntfy):
    phone, desk = ntfy.topic(), ntfy.topic()
    home.set(notify=f"phone={phone.address} desk={desk.address}")
    home.write("old.txt", "x")
    model.play([call("delete_file", path="old.txt"), "Deleted it."])
    async with notifying(home, Clock()) as app:
        origin = ScheduleOrigin("reminders", to=("notify:desk",))
        app.scheduler.run_now((await app.planner.add("in 1 hour", "tidy", "job", origin)).id)
        [asked] = await until(lambda: desk.texts)
        app.service.approvals.answer(app.service.approvals.pending()[0].id, "once")
        await until(lambda: len(desk.texts) == 2)
        await drained(app)
    assert "old.txt" in asked
    assert "Deleted it." in desk.texts[1]
    assert phone.texts == []


async def test_text_stays_text_and_holds_no_address(home, phone):
    text = "<b>Tom & Jérôme</b> **now** :smile: \\n {x} %s @everyone\r\nX-Email: a@b.test"
    async with notifying(home) as app:
        app.service.outbox.announce(Delivery("s", text))
        app.service.outbox.announce(Delivery("s", f"{phone.address} {phone.name}", ("/w/a.pdf",)))
        await drained(app)
    first, second = phone.messages
    assert first["message"] == text
    assert not {"content_type", "icon", "attachment"} & set(first)
    assert second["message"] == "[secret] [secret]\n\nOn the web page: a.pdf"


@pytest.mark.parametrize("letter", ["a", "я", "😀"])
async def test_a_long_result_is_cut_to_what_ntfy_takes(home, phone, letter):
    async with notifying(home) as app:
        app.service.outbox.announce(Delivery("s", letter * 20_000))
        await drained(app)
    [text] = phone.texts
    assert text.startswith(letter * 500)
    assert text.endswith("The rest is on the web page.")


async def test_a_refused_text_gives_way_and_none_rings_a_room(home, picky):
    address, taken = picky
    home.set(notify=address)
    async with notifying(home) as app:
        with app.store.transaction():
            app.service.outbox.announce(Delivery("s", "spam"))
            app.service.outbox.announce(Delivery("s", "@channel <!here> ana@all.test"))
            app.store.parcels.change(app.store.parcels.heads()[0].id, attempts=TRIES_BEFORE_POINTER)
        await drained(app)
    assert POINTER in taken[0]
    assert "@\u200bchannel <\u200b!here>" in taken[1]


async def test_what_waits_for_a_removed_address_is_dropped(home, phone):
    async with notifying(home) as app:
        app.service.outbox.post("notify:old", Delivery("s", "hello"))
        await drained(app)
    assert phone.texts == []
