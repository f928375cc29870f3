import pytest

from lodger.app import App
from tests.support.home import Clock

MINUTE, HOUR, DAY, YEAR = 60, 3600, 86400, 365 * 86400


@pytest.fixture
def clock():
    return Clock()  # Friday 15 January 2027, 08:00 UTC


def told(app, clock, *moves):
    """What is delivered while the clock makes these moves."""
    before = len(list(app.store.records.each()))
    for seconds in moves:
        clock.now += seconds
        app.scheduler.fire_due()
    return [record.response for record in app.store.records.each()][before:]


@pytest.mark.parametrize("leap", [2 * HOUR, YEAR])
@pytest.mark.parametrize(
    "when", ["every day at 9", "every hour", "0 9 * * 5", "today at 9am", "daily at 9 until Sunday"]
)
async def test_a_leap_ahead_and_back_loses_nothing(home, clock, when, leap):
    async with App(home.settings, clock) as app:
        await app.scheduler.add(when, "tea")
        assert len(told(app, clock, 0, leap)) == 1
        assert told(app, clock, -leap, HOUR - 1) == []
        assert told(app, clock, 1, 1) == ["Reminder: tea"]


async def test_the_clock_may_come_back_while_no_server_runs(any_home, clock):
    async with App(any_home.settings, clock) as app:
        await app.scheduler.add("every day at 9", "tea")
        await app.scheduler.add("today at 9am", "cake")
        told(app, clock, YEAR, HOUR)
    clock.now -= YEAR + HOUR
    async with App(any_home.settings, clock) as app:
        assert sorted(told(app, clock, 0, HOUR)) == ["Reminder: cake", "Reminder: tea"]


@pytest.mark.parametrize("when", ["every day at 9", "today at 9am"])
async def test_a_small_correction_doubles_nothing(home, clock, when):
    async with App(home.settings, clock) as app:
        await app.scheduler.add(when, "tea")
        assert told(app, clock, HOUR, -20 * MINUTE, 20 * MINUTE, MINUTE) == ["Reminder: tea"]


async def test_a_clock_far_behind_wakes_nothing_that_is_over(home, clock):
    async with App(home.settings, clock) as app:
        await app.scheduler.add("in 1 minute", "late")
        await app.scheduler.add("in 1 hour", "punctual")
        await app.scheduler.add("in 2 days", "waiting")
        app.scheduler.pause((await app.scheduler.add("every hour", "paused")).id)
        assert len(told(app, clock, HOUR)) == 2
        assert told(app, clock, -20 * YEAR, 20 * YEAR, 2 * DAY - HOUR) == ["Reminder: waiting"]


@pytest.mark.parametrize("when", ["every day at 9", "every 24 hours"])
async def test_a_series_made_under_the_wrong_clock_does_not_wait_for_it(home, clock, when):
    async with App(home.settings, clock) as app:
        told(app, clock, YEAR + HOUR)
        await app.scheduler.add(when, "tea")
        assert told(app, clock, -YEAR - HOUR, HOUR, DAY) == ["Reminder: tea"] * 2
