import asyncio
import threading

import pytest

from lodger.core.delivery import UndeliverableError
from lodger.core.errors import ConflictError, TooLargeError, UsageError
from lodger.core.turn import Submission
from lodger.service.background import cancel_all
from tests.support.home import Clock, say, submit, until
from tests.support.model_server import Say, call


def echo(request):
    return f"Re: {request.last.splitlines()[0]}"


async def test_a_conversation_runs_in_order_while_others_go_ahead(home, model):
    hold = threading.Event()
    model.play(lambda r: Say(echo(r), hold=hold if r.last.startswith("a0") else None))
    home.set(model_slots=2)
    async with home.running() as app:
        turns = [submit(app, f"a{n}", "a") for n in range(4)]
        assert (await say(app, "b0", "b")).response == "Re: b0"
        hold.set()
        await app.service.result(turns[-1])
        assert [r.response for r in app.store.records.each("a")] == [f"Re: a{n}" for n in range(4)]


async def test_a_terminal_waits_for_the_server_in_the_same_conversation(home, model):
    hold = threading.Event()
    model.play(lambda r: Say(echo(r), hold=hold))
    async with home.running() as app:
        submit(app, "first")
        terminal = home.start("ask", "--session", "test", "second")
        await until(lambda: len(app.store.turns.unfinished("test")) == 2)
        assert len(model.requests) == 1
        hold.set()
        assert (await asyncio.to_thread(terminal.communicate))[0] == "Re: second\n"
    assert "Re: first" in model.requests[1].text


async def test_stop_ends_the_running_turn_and_those_behind_it(home, model):
    model.play([Say("Once upon a time there was", pause=threading.Event(), piece=12), "Here."])
    async with home.running() as app:
        running, waiting = submit(app, "A story."), submit(app, "Another.")
        async for event in app.service.follow(running):
            if getattr(event, "text", ""):
                app.service.stop("test")
        assert event.record.status == "aborted"
        assert event.record.response.startswith("Once upon")
        assert (await app.service.result(waiting)).status == "aborted"
        assert (await say(app, "Still there?")).response == "Here."


async def test_an_effect_cut_off_by_a_restart_is_reported_and_never_repeated(home, model):
    command = call("exec", command="echo x >> count; sleep 60")
    model.play([command, command, "I will leave it."])
    async with home.running() as app:
        turn = submit(app, "Count.", approvals="grant")
        await until(lambda: (home.workspace / "count").exists())
    async with home.running() as app:
        record = await app.service.result(turn)
    assert [c.status for c in record.tool_calls] == ["unknown", "denied"]
    assert "outcome is unknown" in model.requests[1].last
    assert "outcome is unknown" in record.response
    assert (home.workspace / "count").read_text() == "x\n"


async def test_an_idempotency_key_stores_a_message_once(home):
    async with home.running() as app:
        first = app.service.submit(Submission("a", "Hello."), "key")
        assert app.service.submit(Submission("a", "Hello."), "key").id == first.id
        with pytest.raises(ConflictError):
            app.service.submit(Submission("a", "Other words."), "key")


@pytest.mark.parametrize(
    ("session", "text", "key", "error"),
    [
        ("a", "x" * 1_000_001, None, TooLargeError),
        ("a", " \n", None, UsageError),
        ("s" * 129, "Hi", None, UsageError),
        ("a/b", "Hi", None, UsageError),
        ("a", "Hi", "k" * 256, UsageError),
    ],
    ids=["long", "blank", "long-session", "slash", "long-key"],
)
async def test_input_past_a_limit_is_refused(home, session, text, key, error):
    async with home.running() as app:
        with pytest.raises(error):
            app.service.submit(Submission(session, text), key)
        assert app.store.turns.busy_sessions() == []


class Phone:
    def __init__(self, *faults):
        self.faults, self.received = list(faults), []

    async def deliver(self, parcel, mark_sent):
        if self.faults:
            mark_sent(1)
            raise self.faults.pop(0)
        self.received.append((parcel.delivery.text, parcel.parts_sent))


async def test_replies_wait_in_the_outbox_and_arrive_in_order(home, model):
    model.play(echo)
    clock, phone = Clock(), Phone(UndeliverableError("blocked"), OSError("no network"))
    async with home.running(clock) as app:
        for text in ("one", "two", "three"):
            await say(app, text, route="phone:1")
    async with home.running(clock) as app:
        sending = asyncio.create_task(app.service.outbox.run({"phone": phone}))
        await until(lambda: not phone.faults)
        assert phone.received == []
        clock.now += 5
        await until(lambda: app.store.parcels.count() == 0)
        await cancel_all([sending])
    assert phone.received == [("Re: two", 1), ("Re: three", 0)]
