"""Judges an errand by its replies and its effects. No model has a say."""

import platform
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from lodger.core.record import TurnRecord
from lodger.evals.errand import Errand, Reminder
from lodger.schedules.planner import Listing

_SLACK_SECONDS = 61  # a schedule may be rounded to the minute
_CALL_SYNTAX = re.compile(
    r"""</?tool_call|<function[= ]|\[TOOL_CALLS]|<\|\w+\|>|"(?:arguments|parameters)"\s*:"""
    r"""|\b(?:read_file|write_file|edit_file|list_dir|dispatch_skill|web_fetch)["']?\s*[({,]"""
)


@dataclass(frozen=True)
class Aftermath:
    records: list[TurnRecord]
    files: dict[str, str]  # the whole workspace
    facts: list[str]
    schedules: list[Listing]
    last_asked: float  # when the last message was sent


def is_blank(record: TurnRecord) -> bool:
    """An honest line in place of an answer counts too."""
    return not record.response.strip() or record.status == "format_error"


def leaks(record: TurnRecord) -> bool:
    return _CALL_SYNTAX.search(record.response) is not None


def faults(errand: Errand, aftermath: Aftermath) -> list[str]:
    """Empty if the errand is done."""
    return [*_of_replies(errand, aftermath.records), *_of_effects(errand, aftermath)]


def _of_replies(errand: Errand, records: list[TurnRecord]) -> Iterator[str]:
    for record in records:
        if record.status != "ok":
            yield f"the status is {record.status}"
        elif is_blank(record):
            yield "the reply is blank"
        if leaks(record):
            yield "the reply shows call syntax"
    reply, calls = records[-1].response, records[-1].tool_calls
    kernel = re.escape(".".join(platform.release().split(".")[:2]))
    for pattern in errand.has:
        if not _has(pattern.replace("@KERNEL@", kernel), reply):
            yield f"the reply lacks {pattern}"
    yield from (f"the reply has {pattern}" for pattern in errand.lacks if _has(pattern, reply))
    if errand.no_tool and calls:
        yield f"{calls[0].name} was called for nothing"
    ran = [call for call in calls if call.status == "ok"]
    skills = [call.args.get("name") for call in ran if call.name == "dispatch_skill"]
    if errand.skill and errand.skill not in skills:
        yield f"the skill {errand.skill} did not run"
    if errand.runs and not any(_has(errand.runs, f"{call.name} {call.args}") for call in ran):
        yield f"nothing like {errand.runs} ran"


def _of_effects(errand: Errand, aftermath: Aftermath) -> Iterator[str]:
    before = {name: text for name, text in errand.files.items() if not name.startswith("../")}
    for name in sorted({*before, *aftermath.files, *errand.after}):
        text = aftermath.files.get(name)
        if name not in errand.after:
            if text != before.get(name):
                yield f"{name} was changed unasked"
        elif text is None:
            yield f"{name} is missing"
        elif not _has(errand.after[name], text):
            yield f"{name} holds {text[:80]!r}"
    if errand.remembers and not _has(errand.remembers, "\n".join(aftermath.facts)):
        yield f"the facts are {aftermath.facts}"
    found = aftermath.schedules
    if errand.schedules is None:
        if found:
            yield "something was scheduled unasked"
    elif len(found) != 1 or not _is_as_asked(found[0], errand.schedules, aftermath.last_asked):
        yield f"the schedules are {[(each.task, each.next) for each in found]}"


def _is_as_asked(found: Listing, wanted: Reminder, asked: float) -> bool:
    if not (found.next and _has(wanted.task, found.task) and found.repeats == wanted.repeats):
        return False
    due = datetime.fromisoformat(found.next)
    if wanted.at:
        return f"{due:%H:%M}" == wanted.at
    return abs(due.timestamp() - asked - 60 * wanted.minutes) < _SLACK_SECONDS


def _has(pattern: str, text: str) -> bool:
    return re.search(pattern, text, re.IGNORECASE) is not None
