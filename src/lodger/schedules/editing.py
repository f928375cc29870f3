"""Works out what an edit makes of a schedule, and which of its parts that changes."""

from typing import Literal
from zoneinfo import ZoneInfo

from msgspec import structs

from lodger.core.errors import UsageError
from lodger.schedules.setback import coming_firing
from lodger.store.schedules import Authority, Schedule, ScheduleKind, Timing

EditedPart = Literal["when", "task", "kind", "to", "state", "permissions"]


def check_edit(old: Schedule, when: str, kind: ScheduleKind | None) -> None:
    if old.kind == "hook" and (when or kind):
        raise UsageError("A webhook has no time and no other kind. Give it a new task only.")
    if old.source and kind not in (None, "watch"):
        raise UsageError("A watch with a source stays one. Remove it, and add a schedule.")


def retimed(old: Schedule, when: str, timing: Timing, now: float, zone: ZoneInfo) -> Schedule:
    """Other words for the very same times change nothing."""
    due = coming_firing(old, now, zone) if old.state == "paused" else old.due
    if due == timing.first and structs.replace(timing, first=old.timing.first) == old.timing:
        return old
    state = "paused" if old.state == "paused" else "active"
    return structs.replace(old, when=when, timing=timing, due=timing.first, state=state, timed=now)


def reassigned(
    old: Schedule, task: str, kind: ScheduleKind | None, authority: Authority
) -> Schedule:
    """A new task or kind runs with the authority of whoever gives it, never the old one's."""
    if old.source or old.kind == "hook":
        authority = authority.for_strangers()
    authority = structs.replace(authority, room=authority.room or old.authority.room)
    return structs.replace(old, task=task, kind=kind or old.kind, authority=authority)


def edited_parts(old: Schedule, new: Schedule) -> tuple[EditedPart, ...]:
    differs: dict[EditedPart, bool] = {
        "when": old.timing != new.timing,
        "task": old.task != new.task,
        "kind": old.kind != new.kind,
        "to": old.origin != new.origin,
        "state": old.state != new.state,
        "permissions": old.authority != new.authority,
    }
    return tuple(part for part, is_new in differs.items() if is_new)
