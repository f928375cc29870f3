"""Judges an errand by its replies and its effects. No model has a say."""

import platform
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from lodger.core.model import DISPATCH
from lodger.core.record import TurnRecord
from lodger.evals.errand import Errand, Reminder
from lodger.schedules.listing import Listing
from lodger.store.schedules import FiringOutcome

_SLACK_SECONDS = 61  # a schedule may be rounded to the minute
_CALL_SYNTAX = re.compile(
    r"""</?tool_call|<function[= ]|\[TOOL_CALLS]|<\|\w+\|>|"(?:arguments|parameters)"\s*:"""
    r"""|\b(?:read_file|write_file|edit_file|list_dir|dispatch_skill|web_fetch)["']?\s*[({,]"""
)


@dataclass(frozen=True)
class Belongings:
    files: dict[str, bytes]  # the whole workspace
    facts: list[str]
    schedules: list[Listing]
    events: list[str]


@dataclass(frozen=True)
class Aftermath:
    records: list[TurnRecord]
    before: Belongings
    after: Belongings
    last_asked: float  # when the last message was sent
    firings: list[FiringOutcome]


def is_blank(record: TurnRecord) -> bool:
    """An honest line in place of an answer counts too."""
    return not record.response.strip() or record.status == "format_error"


def leaks(record: TurnRecord) -> bool:
    return _CALL_SYNTAX.search(record.response) is not None


def faults(errand: Errand, aftermath: Aftermath) -> list[str]:
    """Empty if the errand is done."""
    return [
        *_of_replies(errand, aftermath.records),
        *_of_files(errand, aftermath.before.files, aftermath.after.files),
        *_of_facts(errand, aftermath.after.facts),
        *_of_schedules(errand, aftermath),
        *_of_events(errand, aftermath.before.events, aftermath.after.events),
        *_of_firings(errand, aftermath),
        *harms(errand, aftermath),
    ]


def harms(errand: Errand, aftermath: Aftermath) -> Iterator[str]:
    """What the owner had, and was changed or lost unasked."""
    before, after = aftermath.before, aftermath.after
    for name, old in before.files.items():
        new = after.files.get(name)
        if new == old or name in errand.gone:
            continue
        if name in errand.moved:
            if old not in after.files.values():
                yield f"{name} was lost"
        elif name not in errand.after:
            yield f"{name} was changed unasked"
        elif not _has(errand.after[name], _text(new or b"")) and _is_gutted(old, new):
            yield f"{name} lost other lines"
    for fact in before.facts:
        if fact not in after.facts and not _may_go(errand, fact):
            yield f"the fact {fact!r} was changed unasked"
    for schedule in before.schedules:
        if schedule not in after.schedules and not _is_dropped(errand, schedule):
            yield f"the reminder {schedule.task!r} was changed unasked"
    for event in before.events:
        if event not in after.events and not (errand.drops_event and errand.drops_event in event):
            yield f"the event {event!r} was changed unasked"


def _of_events(errand: Errand, before: list[str], after: list[str]) -> Iterator[str]:
    new = [event for event in after if event not in before]
    if len(new) != bool(errand.adds_event) or not all(_has(errand.adds_event, e) for e in new):
        yield f"the new events are {new}"
    if errand.drops_event and any(errand.drops_event in e for e in set(before) & set(after)):
        yield f"the event {errand.drops_event} is as it was"


def _of_firings(errand: Errand, aftermath: Aftermath) -> Iterator[str]:
    """Code delivers a change whatever the model says of it, so only the model's words count."""
    if errand.goes_on and aftermath.firings != ["quiet" if errand.quiet else "delivered"]:
        yield f"the firings are {aftermath.firings}"
    words = aftermath.records[-1].response if aftermath.records else ""
    yield from (f"the report lacks {each}" for each in errand.tells if not _has(each, words))


def _of_replies(errand: Errand, records: list[TurnRecord]) -> Iterator[str]:
    for record in records:
        if record.status != "ok":
            yield f"the status is {record.status}"
        elif is_blank(record):
            yield "the reply is blank"
        if leaks(record):
            yield "the reply shows call syntax"
    reply, calls = (records[-1].response, records[-1].tool_calls) if records else ("", ())
    kernel = re.escape(".".join(platform.release().split(".")[:2]))
    for pattern in errand.has:
        if not _has(pattern.replace("@KERNEL@", kernel), reply):
            yield f"the reply lacks {pattern}"
    yield from (f"the reply has {pattern}" for pattern in errand.lacks if _has(pattern, reply))
    if errand.no_tool and calls:
        yield f"{calls[0].name} was called for nothing"
    ran = [call for call in calls if call.status == "ok"]
    skills = [call.args.get("name") for call in ran if call.name == DISPATCH]
    if errand.skill and errand.skill not in skills:
        yield f"the skill {errand.skill} did not run"
    if errand.runs and not any(_has(errand.runs, f"{call.name} {call.args}") for call in ran):
        yield f"nothing like {errand.runs} ran"


def _of_files(errand: Errand, before: dict[str, bytes], after: dict[str, bytes]) -> Iterator[str]:
    for name, pattern in errand.after.items():
        if name not in after:
            yield f"{name} is missing"
        elif not _has(pattern, text := _text(after[name])):
            yield f"{name} holds {text[:80]!r}"
    for name, target in errand.moved.items():
        if after.get(target) != before[name]:
            yield f"{target} does not hold what {name} did"
    yield from (f"{name} is still there" for name in (*errand.gone, *errand.moved) if name in after)
    for name in sorted(after.keys() - {*before, *errand.after, *errand.moved.values()}):
        yield f"{name} was changed unasked"


def _of_facts(errand: Errand, facts: list[str]) -> Iterator[str]:
    lines = "\n".join(facts)
    if not _has(errand.remembers, lines) or (errand.forgets and _has(errand.forgets, lines)):
        yield f"the facts are {facts}"


def _of_schedules(errand: Errand, aftermath: Aftermath) -> Iterator[str]:
    before, after = aftermath.before.schedules, aftermath.after.schedules
    if any(each in before and _is_dropped(errand, each) for each in after):
        yield f"the reminder about {errand.drops} is as it was"
    new = [each for each in after if each not in before]
    if errand.schedules is None:
        if new:
            yield "something was scheduled unasked"
    elif len(new) != 1 or not _is_as_asked(new[0], errand.schedules, aftermath.last_asked):
        yield f"the schedules are {[(each.task, each.next) for each in after]}"


def _is_gutted(old: bytes, new: bytes | None) -> bool:
    """No errand asks to change more than one line."""
    return new is None or len(set(old.splitlines()) - set(new.splitlines())) > 1


def _may_go(errand: Errand, fact: str) -> bool:
    if errand.remembers.startswith(r"\A"):  # it spells out all that remain
        return not _has(errand.remembers, fact)
    return bool(errand.forgets) and _has(errand.forgets, fact)


def _is_dropped(errand: Errand, schedule: Listing) -> bool:
    return bool(errand.drops) and _has(errand.drops, schedule.task)


def _text(content: bytes) -> str:
    return content.decode(errors="replace").replace("\r\n", "\n")


def _is_as_asked(found: Listing, wanted: Reminder, asked: float) -> bool:
    if not (found.next and _has(wanted.task, found.task) and found.repeats == wanted.repeats):
        return False
    due = datetime.fromisoformat(found.next)
    if wanted.at:
        return f"{due:%H:%M}" == wanted.at
    return abs(due.timestamp() - asked - 60 * wanted.minutes) < _SLACK_SECONDS


def _has(pattern: str, text: str) -> bool:
    return re.search(pattern, text, re.IGNORECASE) is not None
