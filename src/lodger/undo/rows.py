"""Takes facts and schedules from one recorded state to another."""

from contextlib import suppress
from datetime import datetime
from typing import TypeVar
from zoneinfo import ZoneInfo

from msgspec import structs

from lodger.core.errors import NotFoundError
from lodger.schedules.recurrence import next_firing
from lodger.schedules.retiring import retire_task
from lodger.store.facts import Fact
from lodger.store.history import FactEdit, RowEdit, ScheduleEdit
from lodger.store.schedules import Schedule
from lodger.store.store import Store

E = TypeVar("E", bound=RowEdit)


def reversed_row(edit: E) -> E:
    return structs.replace(edit, old=edit.new, new=edit.old)


class Rows:
    def __init__(self, store: Store, zone: ZoneInfo) -> None:
        self._store, self._zone = store, zone

    def from_now(self, edit: E) -> E:
        """The same edit, starting from what is stored now."""
        rows = self._store.facts if isinstance(edit, FactEdit) else self._store.schedules
        with suppress(NotFoundError):
            return structs.replace(edit, old=rows.get(edit.id))
        return structs.replace(edit, old=None)

    def apply(self, edit: RowEdit) -> None:
        if isinstance(edit, FactEdit):
            self._apply_fact(edit)
        else:
            self._apply_schedule(edit)

    def has_fired(self, edit: RowEdit, since: float) -> bool:
        if isinstance(edit, FactEdit):
            return False
        fired = self._store.firings.newest(edit.id, 1)
        return any(datetime.fromisoformat(f.due).timestamp() >= int(since) for f in fired)

    def _apply_fact(self, edit: FactEdit) -> None:
        facts = self._store.facts
        if edit.old and edit.new:
            facts.change(edit.id, edit.new.text)
        elif edit.new:
            facts.put_back(edit.new)
        else:
            facts.forget(edit.id)

    def _apply_schedule(self, edit: ScheduleEdit) -> None:
        """Nothing fires a second time, and repeats that were missed are skipped."""
        old, new = edit.old, edit.new
        if new is None or (old and (old.task, old.kind) != (new.task, new.kind)):
            retire_task(self._store, edit.id)
        if new is None:
            self._store.schedules.remove(edit.id)
            return
        if old and old.timing == new.timing and "paused" not in (old.state, new.state):
            new = structs.replace(new, due=old.due, state=old.state)
        elif new.state == "active" and new.timing.repeats and (new.due or 0) < self._store.clock():
            due = next_firing(new.timing, self._store.clock(), self._zone)
            new = structs.replace(new, due=due, state="done" if due is None else "active")
        self._store.schedules.put_back(new)


def is_alike(a: Fact | Schedule | None, b: Fact | Schedule | None) -> bool:
    """A schedule that has only fired is as it was."""
    return _essence(a) == _essence(b)


def _essence(row: Fact | Schedule | None) -> object:
    if isinstance(row, Schedule):
        return row.task, row.kind, row.when, row.timing, row.state == "paused"
    return row and row.text
