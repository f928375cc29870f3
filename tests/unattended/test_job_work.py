"""How a job's work went, and what becomes of its request for approval."""

import pytest

from lodger.app import App
from lodger.core.errors import ConflictError
from lodger.core.turn import Submission, TurnOptions
from lodger.service.commands import dispatch
from lodger.store.schedules import ScheduleOrigin
from tests.support.home import Clock, say, until
from tests.support.model_server import call, fail

PHONE = ScheduleOrigin("chat", "telegram:7")


@pytest.fixture
def target(tmp_path, model):
    """A file outside the workspace, which the model writes, and then one inside it."""
    path = tmp_path / "outside.txt"
    writes = (call("write_file", path=name, content="x") for name in (str(path), "next.txt"))
    model.play([*writes, "All done."])
    return path


async def start(app, when="every day at 7", approvals="ask"):
    authority = await app.planner.owner_authority(TurnOptions(approvals=approvals))
    job = (await app.planner.add(when, "do the backup", "job", PHONE, authority)).id
    app.scheduler.run_now(job)
    return job


async def ended(app):
    await until(lambda: not app.store.firings.running())
    return app.planner.history()[0]


def notice(app):
    return app.store.records.last(1, "chat")[0].response


@pytest.mark.parametrize(
    ("calls", "work", "problem"),
    [
        ([call("exec", command="true")], "ok", ""),
        ([call("exec", command="exit 3")], "step_failed", "“exec exit 3” failed with exit code 3."),
        ([call("exec", command="exit 3"), call("exec", command="true")], "step_failed", "code 3"),
        ([call("read_file", path="gone.txt")], "step_failed", "“read_file gone.txt” failed."),
        ([call("exec", command="echo a | grep b")], "ok", ""),
        ([call("exec", command="test -e f || ! touch f")] * 2, "ok", ""),
        ([call("read_file", path="../.env")], "denied", "it was not allowed"),
        (
            [call("spawn_subagent", task="try"), call("exec", command="exit 4"), "Fine."],
            "step_failed",
            "code 4",
        ),
    ],
)
async def test_the_work_is_told_apart_from_the_delivery(home, model, calls, work, problem):
    home.set(sandbox="off")
    model.play([*calls, "All is well."])
    async with home.running() as app:
        await start(app, approvals="grant")
        run = await ended(app)
        assert (run.outcome, run.work) == ("delivered", work)
        assert problem in run.problem
        assert bool(run.problem) == (work != "ok") == notice(app).startswith("Job 1 (a step ")
        assert app.planner.listed()[0].last_work == work


async def test_a_model_that_is_down_fails_the_work(home, model):
    model.play(fail(400))
    async with home.running() as app:
        await start(app)
        run = await ended(app)
        assert (run.outcome, run.work) == ("failed", "failed")


def test_the_terminal_tells_of_a_script_that_exits_3(home, model):
    home.set(sandbox="off")
    skill = (
        "---\nname: backup\ndescription: Backs up.\nmetadata:\n  kind: script\n  run: exit 3\n---\n"
    )
    home.write("../skills/backup/SKILL.md", skill)
    home.run("schedule", "add", "every day", "/backup", "--yes")
    assert "failed with exit code 3" in home.run("schedule", "run", "1").stderr
    assert "step failed, delivered" in home.run("schedule", "history").stdout
    assert "last run: “dispatch_skill backup” failed" in home.run("schedule", "list").stdout


@pytest.mark.parametrize("work", ["expired", "denied"])
async def test_an_approval_that_was_not_given(home, target, work):
    clock = Clock()
    async with home.running(clock) as app:
        await start(app)
        [asked] = await until(app.service.approvals.pending)
        assert (asked.job, asked.job_title) == (1, "Job 1: do the backup")
        assert (
            asked.job_title
            in (await dispatch(app.service, Submission("test", "/approvals"))).response
        )
        if work == "expired":
            clock.now += 3601
        else:
            app.service.approvals.answer(asked.id, "no")
        run = await ended(app)
        assert (run.outcome, run.work) == ("delivered", work)
        assert "did not run" in run.problem


async def remove(app, job):
    app.planner.remove(job)


async def change_and_change_back(app, job):
    await app.planner.change(job, task="something else")
    await app.planner.change(job, task="do the backup")


async def make_it_a_reminder(app, job):
    await app.planner.change(job, kind="reminder")


@pytest.mark.parametrize("edit", [remove, change_and_change_back, make_it_a_reminder])
async def test_its_question_is_withdrawn(any_home, target, edit):
    async with any_home.running() as app:
        job = await start(app)
        [asked] = await until(app.service.approvals.pending)
        await edit(app, job)
        assert app.service.approvals.pending() == []
        run = await ended(app)
        with pytest.raises(ConflictError, match="withdrawn"):
            app.service.approvals.answer(asked.id, "always")
        assert run.work == "withdrawn"
        assert "is withdrawn" in notice(app)
        assert app.store.rules.all() == []
    assert not target.exists()
    assert not (any_home.workspace / "next.txt").exists()


async def test_a_new_time_or_a_pause_leaves_the_question(home, target):
    async with home.running() as app:
        job = await start(app)
        [asked] = await until(app.service.approvals.pending)
        await app.planner.change(job, when="every day at 9")
        app.planner.pause(job)
        app.service.approvals.answer(asked.id, "once")
        assert (await ended(app)).work == "ok"
    assert target.exists()


@pytest.mark.parametrize("answered_first", [False, True])
async def test_it_does_not_run_after_a_restart(home, target, answered_first):
    async with home.running() as app:
        await start(app)
        [asked] = await until(app.service.approvals.pending)
    if answered_first:
        assert home.run("approvals", "answer", asked.id, "once").returncode == 0
    else:
        assert "Job 1: do the backup" in home.run("approvals", "list").stdout
    home.run("schedule", "remove", "1")
    assert "withdrawn" in home.run("approvals", "answer", asked.id, "once").stderr
    async with home.running() as app:
        assert (await ended(app)).work == "withdrawn"
    assert not target.exists()


async def test_a_job_removed_before_it_asks_never_asks(home, target):
    async with App(home.settings) as app:
        app.planner.remove(await start(app))
    async with home.running() as app:
        assert (await ended(app)).work == "withdrawn"
        assert not any(p.delivery.approval for p in app.store.parcels.waiting(PHONE.route))


async def test_undoing_a_job_withdraws_its_question(home, model, tmp_path):
    adding = call("schedule", when="every day at 7", task="write it", kind="job")
    model.play([adding, "Added.", call("write_file", path=str(tmp_path / "out"), content="x")])
    async with home.running() as app:
        await say(app, "Go on.", approvals="ask")
        app.scheduler.run_now(1)
        await until(app.service.approvals.pending)
        await dispatch(app.service, Submission("test", "/undo"))
        assert app.service.approvals.pending() == []


async def test_always_is_not_offered_on_a_jobs_last_run(home, target):
    clock = Clock()
    async with home.running(clock) as app:
        await app.planner.add("in 5", "do the backup", "job")
        clock.now += 300
        app.scheduler.fire_due()
        [asked] = await until(app.service.approvals.pending)
        assert asked.answers == ("once", "no")
        said = await dispatch(app.service, Submission("test", f"/always {asked.id}"))
        assert "Only this once" in said.response
        assert app.store.rules.all() == []
