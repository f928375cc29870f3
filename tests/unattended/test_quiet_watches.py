import asyncio

import pytest

from lodger.service.background import cancel_all
from lodger.service.quiet_watches import BATCH
from tests.support.home import say, until
from tests.support.model_server import call


async def fire(app, schedule_id=1):
    firing = app.scheduler.run_now(schedule_id)
    await until(lambda: not app.store.firings.running())
    return firing.job_session_id


def sessions(app):
    return {conversation.id for conversation in app.store.conversations.each()}


def logged(app):
    return [call.name for record in app.store.records.each() for call in record.tool_calls]


@pytest.mark.parametrize(
    ("deed", "stays", "log"),
    [
        (call("list_dir", path="."), False, []),
        (call("exec", command="true"), False, ["exec"]),
        (call("write_file", path="seen.txt", content="1"), True, ["write_file"]),
    ],
    ids=["look", "command", "change"],
)
async def test_a_quiet_firing_keeps_only_what_it_did(any_home, model, deed, stays, log):
    any_home.set(approvals="yes")
    model.play(lambda request: "NOTHING" if request.after_tool else deed)
    async with any_home.running() as app:
        await app.scheduler.add("every hour", "check the greenhouse", "watch")
        session = await fire(app)
        app.scheduler.quiet_watches.sweep()
        (firing,) = app.scheduler.history()
        assert (firing.outcome, firing.job_session_id) == ("quiet", session if stays else None)
        assert (session in sessions(app), logged(app)) == (stays, log)
    assert ("greenhouse" in any_home.run("memory", "search", "greenhouse").stdout) == stays


async def test_a_server_clears_what_older_versions_left(any_home, model):
    async with any_home.running() as app:
        await app.scheduler.add("every hour", "check the pond", "watch")
        await app.scheduler.add("every hour", "check the shed", "job")
        model.play(["It is frozen.", "Nothing to report."])
        kept = {await fire(app), await fire(app, 2), written_in := await fire(app), "reminders"}
        await say(app, "are you sure?", written_in)
        for _ in range(BATCH + 1):
            await fire(app)
        # As an older version left them: unmarked, and some beyond the end of the history.
        for key in app.store.state.with_prefix("quiet-watch:"):
            app.store.state.remove(key)
        app.scheduler.remove(1)
        app.scheduler.remove(2)
        loop = asyncio.create_task(app.scheduler.run())
        await until(lambda: len(sessions(app)) <= len(kept))
        await cancel_all([loop])
        assert sessions(app) == kept


def test_a_firing_by_hand_clears_up_after_itself(home, model):
    model.play("NOTHING")
    home.run("schedule", "add", "every hour", "check the pond", "--kind", "watch")
    assert home.run("schedule", "run", "1").returncode == 0
    assert home.lines("log") == []
