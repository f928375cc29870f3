"""When a schedule fires next.

A time of day that the clocks skip fires when they have jumped; one that they repeat fires once.
"""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

from cronsim import CronSim

from lodger.store.schedules import Timing

_MOST_TRIES = 20_000


def next_firing(
    timing: Timing, after: float, zone: ZoneInfo, has_begun: bool = False
) -> float | None:
    """The first firing later than `after`, if any. With `has_begun`, it may precede `first`."""
    zone = ZoneInfo(timing.zone) if timing.zone else zone
    found: float | None
    if timing.first > after and not has_begun:
        found = timing.first
    elif timing.seconds:
        found = timing.first + ((after - timing.first) // timing.seconds + 1) * timing.seconds
        found += timing.seconds if found <= after else 0  # rounding
    else:
        found = min(_next_of_each(timing, after, zone), default=None)
    return None if found and timing.until and found > timing.until else found


def _next_of_each(timing: Timing, after: float, zone: ZoneInfo) -> Iterator[float]:
    first_day = datetime.fromtimestamp(timing.first, zone).date()
    for cron in timing.crons:
        for moment in islice(CronSim(cron, datetime.fromtimestamp(after, zone)), _MOST_TRIES):
            # From within a repeated hour, cronsim can answer with that hour's first pass.
            if moment.timestamp() > after and _in_step(timing, first_day, moment.date()):
                yield moment.timestamp()
                break


def _in_step(timing: Timing, first_day: date, day: date) -> bool:
    weeks = (day - (first_day - timedelta(first_day.weekday()))).days // 7
    return (day - first_day).days % timing.every_days == 0 and weeks % timing.every_weeks == 0


def in_words(moment: float, zone: ZoneInfo) -> str:
    local = datetime.fromtimestamp(moment, zone)
    return f"{local:%a} {local.day} {local:%b %Y} at {local:%H:%M %Z}"


def in_both_zones(moment: float, own: ZoneInfo, named: str) -> str:
    """With the clock of the zone that the owner named, if that shows another time."""
    here = datetime.fromtimestamp(moment, own)
    there = here.astimezone(ZoneInfo(named)) if named and named != own.key else here
    if there.utcoffset() == here.utcoffset():
        return in_words(moment, own)
    zone = there.tzname() if f"{there:%Z}".isalpha() else f"UTC{there:%Z}"
    return f"{in_words(moment, own)}, which is {there:%a %H:%M} {zone}"
