"""Shows how a time is read before anything is stored, and holds a save to that reading."""

from msgspec import Struct

from lodger.core.errors import ConflictError
from lodger.schedules.planner import Planner
from lodger.schedules.recurrence import next_firing
from lodger.schedules.setback import coming_firing
from lodger.store.schedules import AnyKind, Timing

RUNS_SHOWN = 3


class SchedulePreview(Struct, frozen=True, rename="camel"):
    """`runs` are the next few, in `zone`. Send `readAt` back, to save exactly these."""

    when: str
    kind: AnyKind
    repeats: bool
    zone: str
    runs: tuple[str, ...]
    until: str | None
    read_at: float


def preview(planner: Planner, when: str, kind: AnyKind) -> SchedulePreview:
    now = planner.store.clock()
    timing = planner.timing(when, now)
    return _described(planner, when.strip(), kind, timing, timing.first, now)


def preview_edit(
    planner: Planner, schedule_id: int, when: str, kind: AnyKind | None
) -> SchedulePreview:
    """Without a new time, it shows the one that is stored."""
    old, now = planner.store.schedules.get(schedule_id), planner.store.clock()
    if when:
        return preview(planner, planner.repeating(when) if old.source else when, kind or old.kind)
    due = old.due if old.state == "active" else coming_firing(old, now, planner.settings.zone)
    return _described(planner, old.when, kind or old.kind, old.timing, due, now)


def as_previewed(planner: Planner, when: str, read_at: float | None) -> float | None:
    """The moment to read `when` at, so that "in 5" stays the time that was shown."""
    if read_at is None or not when:
        return None
    if planner.timing(when, read_at).first <= planner.store.clock():
        raise ConflictError("The time that was shown has passed. Look at the new one, and save.")
    return read_at


def _described(
    planner: Planner, when: str, kind: AnyKind, timing: Timing, due: float | None, now: float
) -> SchedulePreview:
    runs: list[str] = []
    while due and len(runs) < RUNS_SHOWN:
        runs.append(planner.iso(due, timing.zone))
        due = next_firing(timing, due, planner.settings.zone)
    until = planner.iso(timing.until, timing.zone) if timing.until else None
    zone = timing.zone or planner.settings.zone.key
    return SchedulePreview(when, kind, timing.repeats, zone, tuple(runs), until, now)
