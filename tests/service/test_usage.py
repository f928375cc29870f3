"""Usage by month."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from lodger.core.record import TurnRecord, Usage
from lodger.core.turn import Submission
from lodger.service.commands import dispatch
from lodger.store.usage import usage_by_month
from tests.support.home import say, until
from tests.support.model_server import call


@pytest.fixture
async def app(any_home):
    async with any_home.running() as app:
        yield app


def add(store, ts, model="a/b", cost=0.0):
    store.conversations.ensure("old", "")
    used = Usage(100, 10, requests=1, model_seconds=2, cost=cost)
    store.records.add(TurnRecord(ts, "old", "ok", model, 1, "?", "!", "", usage=used, turn_id=1))


async def test_a_side_task_and_a_job_count_once_and_a_deletion_changes_nothing(app, model):
    model.play([call("spawn_subagent", task="Look."), "Looked.", "Done.", "The job is done."])
    await say(app, "Have it looked at.")
    job = await app.planner.add("in 3 hours", "Report.", "job")
    app.scheduler.run_now(job.id)
    await until(lambda: sum("job is done" in r.response for r in app.store.records.last(9)) == 2)
    said = (await dispatch(app.service, Submission("test", "/usage"))).response
    assert "Turns: 1. Model requests: 3," in said
    assert "all conversations: 2 turns" in said
    app.store.conversations.delete("test")
    [month] = usage_by_month(app.store.db, UTC, 12)
    assert (month.total.turns, month.total.requests, month.total.cost) == (2, 4, None)
    assert month.total.input_tokens == sum(request.tokens for request in model.requests)


async def test_months_follow_the_zone_and_skip_those_without_use(app):
    for ts in ("2025-01-15T00:00:00Z", "2026-03-31T14:59:59.999Z", "2026-03-31T15:00:00Z"):
        add(app.store, ts)
    add(app.store, "2026-04-02T00:00:00Z", "c/d", cost=0.25)

    def turns(zone, most=12):
        return [(m.month, m.total.turns) for m in usage_by_month(app.store.db, zone, most)]

    assert turns(UTC) == [("2026-04", 1), ("2026-03", 2), ("2025-01", 1)]
    assert turns(ZoneInfo("Asia/Tokyo"), 2) == [("2026-04", 2), ("2026-03", 1)]
    [april] = usage_by_month(app.store.db, ZoneInfo("Asia/Tokyo"), 1)
    assert [(each.model, each.cost) for each in april.models] == [("a/b", None), ("c/d", 0.25)]


def test_the_command(home):
    assert "No model has been used" in home.run("usage").stderr
    record = home.lines("ask", "Hello.")[0]
    month = f"{datetime.fromisoformat(record['ts']):%Y-%m}"
    assert home.run("usage").stdout.splitlines()[1].split()[:3] == [month, "openai/scripted", "1"]
    assert home.lines("usage")[0]["total"]["inputTokens"] == record["usage"]["inputTokens"]
