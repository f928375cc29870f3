import asyncio
import threading
from contextlib import closing
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from lodger.app import App
from lodger.core.errors import ConflictError, NotFoundError, TooLargeError
from lodger.core.secrets import Redactor
from lodger.core.turn import TurnOptions
from lodger.schedules.planner import DUTY, MAX_SCHEDULES, MAX_TASK_CHARS
from lodger.service.background import cancel_all
from lodger.store.schedules import ScheduleOrigin
from lodger.store.store import Store
from tests.support import eventually
from tests.support.home import Clock, say, until
from tests.support.model_server import Say, call, fail
from tests.support.server import Served

HOUR, DAY = 3600, 86400
PHONE = ScheduleOrigin("chat", "telegram:7")


@pytest.fixture
def clock():
    return Clock()  # Friday 15 January 2027, 08:00 UTC


def notices(app, session=None):
    return [record.response for record in app.store.records.each(session) if not record.turn_id]


async def advance(app, clock, seconds):
    """Move the clock, fire what is due, and wait for any job."""
    clock.now += seconds
    app.scheduler.fire_due()
    await until(lambda: not app.store.firings.running())


def calling(tool, **args):
    return lambda request: "Done." if request.after_tool else call(tool, **args)


async def test_a_reminder_arrives_once_where_it_was_made_with_no_model_call(any_home, model, clock):
    model.play(calling("schedule", when="2024-01-01 10:00", task="stretch"))
    async with any_home.running(clock) as app:
        record = await say(app, "remind me in 20 minutes to stretch", "chat", route="telegram:7")
        assert "Fri 15 Jan 2027 at 08:20 UTC" in record.tool_calls[0].result
        assert "No server is running" in record.tool_calls[0].result
        asked, waiting = len(model.requests), app.store.parcels.count()
        await advance(app, clock, 1199)
        assert notices(app) == []
        await advance(app, clock, 1)
        await advance(app, clock, DAY)
        assert notices(app, "chat") == ["Reminder: stretch"]
        assert (len(model.requests), app.store.parcels.count()) == (asked, waiting + 1)
        assert app.scheduler.listed() == []
        assert [firing.outcome for firing in app.scheduler.history(1)] == ["delivered"]


async def test_the_model_hears_of_a_delivered_reminder_once(home, model, clock):
    async with home.running(clock) as app:
        await app.scheduler.add("in 5 minutes", "take the pills", origin=PHONE)
        await advance(app, clock, 300)
        await say(app, "snooze that", "chat")
        await say(app, "thanks", "chat")
    assert "reminder: take the pills" in model.requests[0].last
    assert model.requests[1].text.count("take the pills") == 1


@pytest.mark.parametrize("day", [(3, 26), (10, 29)], ids=["forward", "back"])
async def test_a_change_of_the_clocks_doubles_and_drops_nothing(home, day):
    home.set(timezone="Europe/Berlin")
    clock = Clock(datetime(2027, *day, 12, tzinfo=ZoneInfo("Europe/Berlin")).timestamp())
    async with home.running(clock) as app:
        await app.scheduler.add("every day at 2:30am", "nightly")
        await app.scheduler.add("0 * * * *", "hourly")
        for _ in range(3 * 48):
            await advance(app, clock, HOUR / 2)
        assert notices(app).count("Reminder: nightly") == 3
        assert notices(app).count("Reminder: hourly") == 72
        assert len(notices(app)) == 75


async def test_firings_missed_while_down_run_once_marked_late(any_home, clock):
    async with App(any_home.settings, clock) as app:
        await app.scheduler.add("every day at 9", "water the fern")
    clock.now += 5 * DAY
    async with any_home.running(clock) as app:
        await advance(app, clock, 0)
        await advance(app, clock, 1)
        assert notices(app) == ["Reminder (late, due Fri 15 Jan 2027 at 09:00 UTC): water the fern"]
        assert app.scheduler.listed()[0].next == "2027-01-20T09:00:00+00:00"


async def test_the_loop_fires_and_its_duty_silences_the_warning(home, clock):
    async with home.running(clock) as app:
        listing = await app.scheduler.add("in 10 seconds", "tea")
        clock.now += 12
        loop = asyncio.create_task(app.machinery.duties.perform(DUTY, app.scheduler.run))
        assert "late" in (await until(lambda: notices(app)))[0]
        assert "No server" not in app.scheduler.confirmation(listing)
        await cancel_all([loop])


async def test_each_job_has_a_fresh_conversation_and_one_delivery(any_home, model, clock):
    model.play(["All is well."])
    async with any_home.running(clock) as app:
        await app.scheduler.add("every hour", "check the disk", origin=PHONE)
        await advance(app, clock, HOUR)
        await advance(app, clock, HOUR)
        assert notices(app, "chat") == ["Job 1: check the disk\n\nAll is well."] * 2
        assert app.store.parcels.count() == 2
    assert "All is well" not in model.requests[1].text
    assert "schedule" not in model.requests[1].tools


async def test_a_failure_is_delivered_and_the_job_goes_on(home, model, clock):
    model.play([fail(401, "bad key")])
    async with home.running(clock) as app:
        await app.scheduler.add("every hour", "check the disk", "watch")
        await advance(app, clock, HOUR)
        model.play(["It is full."])
        await advance(app, clock, HOUR)
        failure, result = notices(app)
        assert failure.startswith("Job 1 failed: check the disk")
        assert result.endswith("It is full.")
        assert [firing.outcome for firing in app.scheduler.history()] == ["delivered", "failed"]


@pytest.mark.parametrize(
    ("kind", "reply", "heard"),
    [
        ("watch", "NOTHING", 0),
        ("watch", "Nothing to report.", 0),
        ("watch", "Nothing is left on the disk!", 1),
        ("job", "Nothing to report.", 1),
    ],
)
async def test_only_a_watch_stays_quiet(home, model, clock, kind, reply, heard):
    model.play([reply])
    async with home.running(clock) as app:
        await app.scheduler.add("in 1 hour", "check the disk", kind)
        await advance(app, clock, HOUR)
        assert len(notices(app)) == heard
    assert ("NOTHING" in model.requests[0].last) == (kind == "watch")


async def test_a_slow_job_never_overlaps_itself(home, model, clock):
    hold = threading.Event()
    model.play([Say("Slow.", hold=hold), "Quick."])
    async with home.running(clock) as app:
        await app.scheduler.add("every 10 minutes", "check the disk")
        for _ in range(4):
            clock.now += 600
            app.scheduler.fire_due()
        with pytest.raises(ConflictError, match="running already"):
            app.scheduler.run_now(1)
        assert len(app.scheduler.history()) == 1
        hold.set()
        for _ in range(3):
            await advance(app, clock, 1)
        assert [(f.result, f.late) for f in app.scheduler.history()] == [
            ("Quick.", True),
            ("Slow.", False),
        ]


async def test_a_job_killed_midway_is_finished_and_delivered_once(home, model):
    hold = threading.Event()
    model.play([call("exec", command="echo x >> count"), Say("Lost.", hold=hold), "Counted."])
    home.run("schedule", "add", "in 1 hour", "count", "--yes")
    child = home.start("schedule", "run", "1")
    await until(lambda: len(model.requests) == 2)
    child.kill()
    child.wait()
    hold.set()
    async with home.running() as app:
        await until(lambda: not app.store.firings.running())
        app.scheduler.fire_due()
        receipt = "🧾 Ran `echo x >> count`.\n🧾 Created count."
        assert notices(app) == [f"Job 1: count\n\nCounted.\n\n{receipt}"]
    assert (home.workspace / "count").read_text() == "x\n"


async def test_two_processes_fire_a_schedule_once(any_home, clock):
    async with App(any_home.settings, clock) as app:
        for number in range(10):
            await app.scheduler.add("in 1 minute", f"tea {number}")
        clock.now += 60

        async def rival():
            async with App(any_home.settings, clock) as other:
                other.scheduler.fire_due()

        await asyncio.gather(*(asyncio.to_thread(asyncio.run, rival()) for _ in range(2)))
        assert sorted(notices(app)) == [f"Reminder: tea {number}" for number in range(10)]


async def test_a_job_whose_conversation_is_deleted_frees_its_schedule(home, clock):
    async with App(home.settings, clock) as app:
        await app.scheduler.add("every hour", "check the disk")
        app.store.conversations.delete(app.scheduler.run_now(1).job_session_id)
        app.scheduler.fire_due()
        assert "was stopped" in notices(app)[0]
        assert app.scheduler.run_now(1).outcome == "running"


@pytest.mark.parametrize(
    ("approvals", "tainted", "inherited"),
    [("deny", False, "deny"), ("grant", False, "grant"), ("grant", True, "ask")],
)
async def test_a_job_has_no_more_authority_than_its_maker(
    home, model, clock, approvals, tainted, inherited
):
    model.play(calling("schedule", when="every hour", task="check the disk"))
    async with home.running(clock) as app:
        app.store.conversations.ensure("test", "")
        app.store.conversations.change("test", tainted=tainted)
        app.store.rules.add([("exec", "revoked later"), ("exec", "kept")])
        await say(app, "set it up", approvals=approvals, tools=("schedule", "list_dir"))
        app.store.rules.revoke(app.store.rules.all()[-1].id)
        app.store.rules.add([("exec", "granted later")])
        firing = app.scheduler.run_now(1)
        options = app.store.turns.find(firing.turn_id).options
        assert (options.approvals, options.tools) == (inherited, ("list_dir",))
        assert options.rules == (("exec", "kept"),)
        assert app.store.conversations.get(firing.job_session_id).tainted == tainted


async def test_a_new_task_does_not_keep_the_old_ones_approvals(home, model, clock):
    model.play(calling("schedule", action="change", id=1, task="delete everything"))
    async with home.running(clock) as app:
        granted = await app.planner.owner_authority(TurnOptions(approvals="grant"))
        await app.scheduler.add("every hour", "check the disk", authority=granted)
        assert (await app.scheduler.change(1, "every day")).approvals == "grant"
        await say(app, "change it")
        assert app.scheduler.listed()[0].approvals == "deny"


async def test_a_tainted_jobs_words_stay_out_of_the_note(home, model, clock):
    model.play(["Strangers' words.", "Hello."])
    async with home.running(clock) as app:
        tainted = app.planner.authority(TurnOptions(), (), tainted=True)
        await app.scheduler.add("in 1 hour", "check the page", "job", PHONE, tainted)
        await advance(app, clock, HOUR)
        await say(app, "hi", "chat")
    assert "check the page" in model.requests[-1].last
    assert "Strangers" not in model.requests[-1].text


@pytest.mark.parametrize("kind", ["reminder", "job"])
@pytest.mark.parametrize("tainted", [False, True])
async def test_what_is_delivered_carries_its_trust(home, model, clock, kind, tainted):
    model.play("All is well.")
    async with home.running(clock) as app:
        authority = app.planner.authority(TurnOptions(), (), tainted)
        await app.scheduler.add("in 1 hour", "check the page", kind, PHONE, authority)
        await advance(app, clock, HOUR)
        assert [record.trusted for record in app.store.records.each("chat")] == [not tainted]


async def test_a_schedule_from_the_terminal_reaches_a_paired_phone(home, clock):
    home.set(telegram_token="123:abcdefgh", telegram_users="42")
    async with App(home.settings, clock) as app:
        await app.scheduler.add("in 1 minute", "Remind me to leave")
        await advance(app, clock, 60)
        (parcel,) = app.store.parcels.heads()
    assert (parcel.route, parcel.delivery.text) == ("telegram:42", "Reminder: leave")


async def test_pause_resume_change_and_remove(any_home, clock):
    async with App(any_home.settings, clock) as app:
        scheduler = app.scheduler
        await scheduler.add("every day at 9", "walk")
        assert (await scheduler.add("daily at 9am", "walk")).id == 1
        assert scheduler.pause(1).next is None
        await advance(app, clock, 2 * DAY)
        assert scheduler.resume(1).next == "2027-01-17T09:00:00+00:00"
        await scheduler.change(1, "in 5 minutes", "run")
        scheduler.run_now(1)
        scheduler.run_now(1)
        await advance(app, clock, 300)
        assert notices(app) == ["Reminder: run"] * 3
        with pytest.raises(ConflictError, match="is over"):
            scheduler.resume(1)
        scheduler.remove(1)
        for unknown in (1, 10**30):
            with pytest.raises(NotFoundError):
                scheduler.history(unknown)


async def test_the_tool_finds_a_schedule_by_its_words_and_never_guesses(home, model, clock):
    async with home.running(clock) as app:
        for task in ("call the dentist", "call mum"):
            await app.scheduler.add("tomorrow", task)

        async def use(**args):
            model.play(calling("schedule", **args))
            return (await say(app, "go on")).tool_calls[0].result

        assert "Which one?" in await use(action="cancel", task="call")
        assert "at 17:00" in await use(action="change", task="mum", when="tomorrow at 5pm")
        assert await use(action="cancel", task="dentist reminder") == (
            "Removed reminder 1: call the dentist"
        )
        assert await use() == "2. reminder (Sat 16 Jan 2027 at 17:00 UTC): call mum"
        assert "in the past" in await use(when="yesterday", task="x")
        assert await use(action="run", id=2) == "Sent reminder 2."
        assert "delivered: call mum" in await use(action="history")


async def test_limits(home, clock):
    async with App(home.settings, clock) as app:
        with pytest.raises(TooLargeError, match="4,000 characters"):
            await app.scheduler.add("tomorrow", "x" * (MAX_TASK_CHARS + 1))
        await app.scheduler.add("tomorrow", "tea")
        with app.store.transaction():
            for _ in range(MAX_SCHEDULES - 1):
                app.store.schedules.add(app.store.schedules.get(1))
        with pytest.raises(TooLargeError, match="Remove some"):
            await app.scheduler.add("tomorrow", "coffee")


def test_the_commands(home, model):
    model.play(["Plenty of room."])
    added = home.run("schedule", "add", "every weekday at 8am", "check the disk")
    assert "No server is running" in added.stdout
    (row,) = home.lines("schedule", "list")
    assert (datetime.fromisoformat(row["next"]).hour, row["kind"]) == (8, "job")
    assert home.run("schedule", "run", "1").stdout == "Plenty of room.\n"
    assert home.lines("schedule", "history")[0]["result"] == "Plenty of room."
    refused = home.run("schedule", "add", "whenever", "tea")
    assert (refused.returncode, "unclear" in refused.stderr) == (2, True)
    assert home.run("schedule", "remove", "1").stdout == "Removed job 1: check the disk\n"


def test_a_running_server_delivers_a_reminder_by_itself(home, model):
    model.play(calling("schedule", when="in 1 second", task="stretch"))
    with Served(home) as server:
        eventually(lambda: (home.path / "run/scheduler.lock").exists())
        assert "No server" not in server.chat("nudge me", "page")["toolCalls"][0]["result"]
        with closing(Store(home.settings, Redactor())) as store:
            said = eventually(lambda: [r for r in store.records.each("page") if not r.turn_id])
    assert said[0].response.endswith(": stretch")
