"""What the models were used for, month by month.

A row names no conversation and holds no text, so it stays when its conversation is deleted: what
was spent is still spent.
"""

from datetime import datetime, tzinfo

from msgspec import Struct
from sqlalchemy import ColumnElement, bindparam, func, insert, select

from lodger.core.messages import Json
from lodger.core.record import TurnRecord
from lodger.store.database import Database
from lodger.store.prepared import Prepared
from lodger.store.tables import conversations, usage

_COUNTS = ("turns", "requests", "input_tokens", "cached_tokens", "output_tokens")
_ADD = Prepared(insert(usage))
_KIND = Prepared(select(conversations.c.kind).where(conversations.c.id == bindparam("session")))


class ModelUsage(Struct, frozen=True, rename="camel"):
    model: str  # empty for all of a month's together
    turns: int
    requests: int
    input_tokens: int  # cached ones included
    cached_tokens: int
    output_tokens: int
    model_seconds: float
    cost: float | None  # US dollars; None if no provider reported any


class MonthUsage(Struct, frozen=True):
    month: str  # as in 2026-03
    total: ModelUsage
    models: list[ModelUsage]


def count_usage(db: Database, record: TurnRecord) -> None:
    if is_counted(record):
        found = db.first(_KIND, {"session": record.session_id})
        db.add(_ADD, usage_row(record, is_side_task=bool(found and found.kind == "subagent")))


def usage_row(record: TurnRecord, is_side_task: bool) -> Json:
    """A side task's tokens are in no other record, but it is part of its parent's turn."""
    used = record.usage
    return {
        "ended": datetime.fromisoformat(record.ts).timestamp(),
        "model": record.model,
        "turns": int(not is_side_task),
        **{name: getattr(used, name) for name in (*_COUNTS[1:], "model_seconds", "cost")},
    }


def is_counted(record: TurnRecord) -> bool:
    """A notice only repeats the result of a job's turn."""
    return bool(record.turn_id and record.usage.requests)


def usage_by_month(db: Database, zone: tzinfo, most: int) -> list[MonthUsage]:
    """The newest months in which a model was used, newest first."""
    months: list[MonthUsage] = []
    newest = select(func.max(usage.c.ended))
    sums = [func.sum(usage.c[name]) for name in (*_COUNTS, "model_seconds", "cost")]
    by_model = select(usage.c.model, *sums).group_by(usage.c.model)
    before: ColumnElement[bool] = usage.c.ended.is_not(None)
    while len(months) < most and (ended := db.rows(newest.where(before))[0][0]) is not None:
        day = datetime.fromtimestamp(ended, zone)
        start = min(ended, datetime(day.year, day.month, 1, tzinfo=zone).timestamp())
        rows = db.rows(by_model.where(usage.c.ended.between(start, ended)))
        totals = [sum(column) for column in list(zip(*rows, strict=True))[1:]]
        models = sorted((_used(*row) for row in rows), key=lambda used: (-used.turns, used.model))
        months.append(MonthUsage(f"{day:%Y-%m}", _used("", *totals), models))
        before = usage.c.ended < start
    return months


def _used(model: str, *sums: float) -> ModelUsage:
    turns, requests, read, cached, written = map(int, sums[:-2])
    seconds, cost = round(sums[-2], 1), round(sums[-1], 9) or None
    return ModelUsage(model, turns, requests, read, cached, written, seconds, cost)
