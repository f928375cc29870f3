"""Brings schedules back when the clock is set back.

A clock that leaps ahead can't be told from a machine that slept, so whatever it passes fires, late.
If the clock then returns, those times are still to come.
"""

from zoneinfo import ZoneInfo

from msgspec import structs

from lodger.schedules.recurrence import next_firing
from lodger.store.schedules import Schedule

# Within this, a firing that came on time does not come again. Cron draws the same line.
CORRECTION_SECONDS = 3 * 3600


def coming_firing(schedule: Schedule, now: float, zone: ZoneInfo) -> float | None:
    """A series that was made under a clock far ahead does not wait for its start."""
    has_begun = schedule.timing.repeats and _is_from_the_future(schedule, now)
    return next_firing(schedule.timing, now, zone, has_begun)


def set_back(schedule: Schedule, fired_late: bool, now: float, zone: ZoneInfo) -> Schedule:
    coming = coming_firing(schedule, now, zone)
    if schedule.state == "paused" or coming is None or (schedule.due and schedule.due <= coming):
        return schedule
    is_far = coming > now + CORRECTION_SECONDS
    if schedule.state == "done":
        # A clock that is wrongly far behind must not wake all that has ever fired.
        was_early = fired_late or (is_far and schedule.timed > 0)
        returns = was_early and not _is_from_the_future(schedule, now)
    else:
        returns = fired_late or is_far or coming_firing(schedule, coming, zone) != schedule.due
    return structs.replace(schedule, due=coming, state="active") if returns else schedule


def _is_from_the_future(schedule: Schedule, now: float) -> bool:
    return schedule.timed > now + CORRECTION_SECONDS
