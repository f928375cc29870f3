import pytest
from msgspec import structs

from tests.grants.steps import making, outcome
from tests.support.home import until


@pytest.fixture
def target(tmp_path, model):
    path = tmp_path / "outside.txt"
    model.play(making("write_file", path=str(path), content="x"))
    return path


async def add_job(app, task="write the report", tainted=False):
    authority = structs.replace(await app.planner.owner_authority(), tainted=tainted)
    return (await app.planner.add("every day at 7", task, "job", authority=authority)).id


async def run(app, job, answer="no"):
    """The question that the run asked, if it did."""
    app.scheduler.run_now(job)
    await until(lambda: app.service.approvals.pending() or not app.store.firings.running())
    asked = next(iter(app.service.approvals.pending()), None)
    if asked:
        app.service.approvals.answer(asked.id, answer)
    await until(lambda: not app.store.firings.running())
    return asked


@pytest.mark.parametrize("tainted", [False, True])
async def test_always_holds_for_that_job_alone_until_it_is_revoked(home, model, target, tainted):
    async with home.running() as app:
        job, other = await add_job(app, tainted=tainted), await add_job(app, "write another")
        assert (await run(app, job, "always")).always.startswith(f"Job {job}, and nothing else")
        target.unlink()
        assert await run(app, job) is None
        assert target.exists()
        assert await run(app, other)
        assert await run(app, await add_job(app, "a later one"))
        chat = await outcome(app, model, "write_file", path=str(target), content="x")
        assert chat.status == "denied"
        [rule] = home.lines("rules", "list")
        assert (rule["job"], rule["target"]) == (job, str(target))
        home.run("rules", "revoke", str(rule["id"]))
        assert await run(app, job)


async def test_a_jobs_folder_is_searched_by_that_job_alone(home, model, papers):
    async with home.running() as app:
        job = await add_job(app)
        model.play(making("list_dir", path=str(papers)))
        await run(app, job, "wider")
        model.play(making("search_files", query="boiler"))
        await run(app, job)
        assert "7312" in model.requests[-1].last
        assert "7312" not in (await outcome(app, model, "search_files", query="boiler")).result


async def test_dropping_a_jobs_rules_leaves_all_others(home):
    async with home.running() as app:
        for job in (None, 1, 11):
            app.store.rules.add([("exec", "uptime")], job)
        app.store.rules.drop_job(1)
        assert [rule.job for rule in app.store.rules.all()] == [None, 11]
