"""Repeats by minutes or hours: counted from now, or set by the clock."""

from collections.abc import Sequence

from lodger.core.errors import UsageError

NEEDS_CRON = "That needs a cron expression, such as '*/30 9-17 * * 1-5'."


def fits_clock(seconds: int) -> bool:
    return seconds % 3600 == 0 or (seconds % 60 == 0 and 3600 % seconds == 0)


def clock_fields(seconds: int, minutes: Sequence[int], first: int, last: int) -> list[str]:
    """Cron's first two fields, for the hours from `first` to `last` o'clock.

    `minutes` are those past the hour that the repeats must fall on.
    """
    hours = seconds // 3600
    if hours:
        due = sorted(set(minutes or [0]))
    elif minutes[1:]:
        raise UsageError(NEEDS_CRON)
    else:
        step = seconds // 60
        due = list(range(minutes[0] % step if minutes else 0, 60, step))
    fields = [f"0 {first}-{min(last, 23)}/{hours or 1}"] if 0 in due else []
    if others := ",".join(str(minute) for minute in due if minute):
        fields.append(f"{others} {first}-{last - 1}/{hours or 1}")
    return fields
