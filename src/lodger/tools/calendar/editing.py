"""Writes a new event, or a series with one change. It runs in the worker."""

import copy
import uuid
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Any

import icalendar

from lodger.tools.calendar.document import CalendarError
from lodger.tools.calendar.expanding import (
    default_zone,
    has_broken_line,
    is_series,
    learn_zones,
    listed,
    parsed,
)
from lodger.tools.calendar.jobs import Add, EventEdit, JobResult, moment_of

ZONE_YEARS = 15  # that a written VTIMEZONE covers
TOO_INTRICATE = "That series can't be moved so as a whole. Cancel it, and add it anew."
_DAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")


def added(job: Add) -> JobResult:
    event: Any = icalendar.Event()
    start, end = moment_of(job.start), moment_of(job.end)
    # Only a series needs a zone, to keep its hour when the clocks change.
    zone = icalendar.timezone.tzp.timezone(job.zone) if job.rule else UTC
    if zone is None:  # the machine's zone has no name, so the times float
        start, end = (_like(each, datetime.min, None) for each in (start, end))
    event.add("UID", str(uuid.uuid4()))
    event.add("DTSTAMP", datetime.fromtimestamp(job.now, UTC))
    for name, text in (
        ("SUMMARY", job.title),
        ("LOCATION", job.location),
        ("DESCRIPTION", job.notes),
    ):
        if text:
            event.add(name, text)
    _set_times(event, _in_zone(start, zone), _in_zone(end, zone))
    if not isinstance(start, datetime):
        event.add("TRANSP", "TRANSPARENT")  # as calendar apps do
    if job.rule:
        event.add("RRULE", icalendar.vRecur.from_ical(job.rule))
    return _written([event], job.now)


def edited(job: EventEdit) -> JobResult:
    learn_zones(job.part.zones)
    floating = default_zone(job.part)
    calendar = parsed(job.part, job.part.series[0])
    events, repeats = calendar.subcomponents, is_series(calendar)
    if not job.start and (job.whole or not repeats):
        return JobResult()
    if has_broken_line(calendar):
        raise CalendarError("That event has a broken line. Change it in your calendar app.")
    masters = [event for event in events if "RECURRENCE-ID" not in event]
    master = max(masters or events, key=lambda event: event.get("SEQUENCE", 0))
    own_id = _like(moment_of(job.occurrence), master["DTSTART"].dt, floating)
    overrides = [event for event in events if _overrides(event, own_id, floating)]
    if any("RANGE" in event["RECURRENCE-ID"].params for event in overrides):
        raise CalendarError("Later events depend on that one. Change it in your calendar app.")
    if not job.start:
        events = [event for event in events if not any(event is gone for gone in overrides)]
        changed = masters
        for event in masters:
            event.add("EXDATE", [own_id], None if _is_timed(own_id) else {"VALUE": "DATE"})
    elif repeats and job.whole:
        if not masters:
            raise CalendarError(TOO_INTRICATE)
        _move_series(master, changed := events, own_id, job)
    else:
        changed = overrides or [_override(master, own_id) if repeats else master]
        events = [*events, *changed] if repeats and not overrides else events
        for event in changed:
            old = event["DTSTART"].dt
            _set_times(event, *(_like(moment_of(t), old, floating) for t in (job.start, job.end)))
    sequence = max(event.get("SEQUENCE", 0) for event in calendar.subcomponents) + 1
    for event in changed:
        _set(event, "SEQUENCE", sequence)
        for name in ("DTSTAMP", "LAST-MODIFIED"):
            _set(event, name, datetime.fromtimestamp(job.now, UTC))
    return _written(events, job.now)


def _move_series(master: Any, events: list[Any], own_id: date, job: EventEdit) -> None:
    """Its exceptions and its end move with it, or a cancelled day would come back."""
    first, floating = master["DTSTART"].dt, default_zone(job.part)
    start, end = (_like(moment_of(each), first, floating) for each in (job.start, job.end))
    if _is_timed(start) != _is_timed(first):
        raise CalendarError(TOO_INTRICATE)
    shift, length = start - own_id, end - start  # on the wall, since they share a zone

    def moved(moment: date) -> date:
        if _is_timed(moment) != _is_timed(first):
            return moment + timedelta(start.toordinal() - own_id.toordinal())
        return _like(moment, first, floating) + shift

    for rule in listed(master.get("RRULE")):
        _move_rule(rule, first, first + shift)
        if rule.get("UNTIL"):
            until = rule["UNTIL"][0]
            rule["UNTIL"] = [_in_zone(moved(until), getattr(until, "tzinfo", None))]
    for name in ("EXDATE", "RDATE"):
        days = [each.dt for line in listed(master.pop(name, None)) for each in line.dts]
        for day in days:
            master.add(name, [moved(day)], None if _is_timed(day) else {"VALUE": "DATE"})
    _set_times(master, first + shift, first + shift + length)
    for event in (event for event in events if "RECURRENCE-ID" in event):
        old = event["RECURRENCE-ID"]
        if "RANGE" in old.params:
            raise CalendarError(TOO_INTRICATE)
        _set(event, "RECURRENCE-ID", moved(old.dt))
        if event["DTSTART"].dt == old.dt:  # one that was given a time of its own keeps it
            _set_times(event, moved(old.dt), moved(old.dt) + length)


def _move_rule(rule: Any, old: date, new: date) -> None:
    parts = {name for name in rule if name.startswith("BY")}
    is_same_day = old.toordinal() == new.toordinal()
    if not is_same_day and parts == {"BYDAY"} and rule["FREQ"] == ["WEEKLY"]:
        if len(rule["BYDAY"]) > 1:
            raise CalendarError(TOO_INTRICATE)
        rule["BYDAY"] = [_DAYS[new.weekday()]]
    elif (parts and not is_same_day) or parts & {"BYHOUR", "BYMINUTE"}:
        raise CalendarError(TOO_INTRICATE)


def _override(master: Any, own_id: date) -> Any:
    event = copy.deepcopy(master)
    for name in ("RRULE", "RDATE", "EXDATE", "EXRULE"):
        event.pop(name, None)
    event.add("RECURRENCE-ID", own_id)
    return event


def _overrides(event: Any, own_id: date, zone: tzinfo | None) -> bool:
    return "RECURRENCE-ID" in event and _like(event["RECURRENCE-ID"].dt, own_id, zone) == own_id


def _like(moment: date, model: date, floating: tzinfo | None) -> date:
    """In the zone of `model`, or floating if that is."""
    if not (isinstance(moment, datetime) and moment.tzinfo):
        return moment
    if not isinstance(model, datetime):
        return moment.astimezone(UTC)
    return moment.astimezone(model.tzinfo or floating or moment.tzinfo).replace(tzinfo=model.tzinfo)


def _in_zone(moment: date, zone: tzinfo | None) -> date:
    return moment.astimezone(zone) if isinstance(moment, datetime) and zone else moment


def _is_timed(moment: date) -> bool:
    return isinstance(moment, datetime)


def _set_times(event: Any, start: date, end: date) -> None:
    event.pop("DURATION", None)
    event.pop("DTEND", None)
    _set(event, "DTSTART", start)
    if end != start:
        event.add("DTEND", end)


def _set(event: Any, name: str, value: object) -> None:
    event.pop(name, None)
    event.add(name, value)


def _written(events: list[Any], now: float) -> JobResult:
    calendar = icalendar.Calendar()
    calendar.subcomponents = list(events)
    year = datetime.fromtimestamp(now, UTC).year
    calendar.add_missing_timezones(date(year - 1, 1, 1), date(year + ZONE_YEARS, 1, 1))
    return JobResult(
        events=tuple(event.to_ical().decode() for event in events),
        zones=[zone.to_ical().decode() for zone in calendar.timezones],
    )
