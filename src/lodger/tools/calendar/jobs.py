"""What is asked of the process that parses iCalendar, and its answers.

A few bytes of rule can take hours to expand, and the library keeps a stranger's time zones for
every later calendar. So it runs in a process that can be lost. Times are ISO 8601 text: a date, a
floating time, or a time with its offset.
"""

import asyncio
import sys
from contextlib import suppress
from datetime import date, datetime

import msgspec
from msgspec import Struct

from lodger.tools.calendar.document import CalendarError, CalendarPart, Events

MOST_SECONDS = 60


class Expand(Struct, tag=True):
    parts: list[CalendarPart]
    start: str
    end: str


class Add(Struct, tag=True):
    title: str
    location: str
    notes: str
    start: str
    end: str
    zone: str
    rule: str
    now: float


class EventEdit(Struct, tag=True):
    part: CalendarPart  # with one series
    occurrence: str  # its RECURRENCE-ID
    whole: bool
    now: float
    start: str = ""  # none: it is cancelled
    end: str = ""


class Occurrence(Struct):
    part: int
    series: int
    id: str
    title: str
    location: str
    notes: str
    start: str
    end: str
    busy: bool
    repeats: bool
    is_override: bool
    guests: int
    declined_by: list[str]


class Fault(Struct):
    part: int
    series: int
    reason: str


class JobResult(Struct):
    occurrences: list[Occurrence] = []
    faults: list[Fault] = []
    events: Events = ()  # folded, to be written
    zones: list[str] = []  # those that the events need
    refusal: str = ""


def moment_of(text: str) -> date:
    return datetime.fromisoformat(text) if "T" in text else date.fromisoformat(text)


async def ask(job: Expand | Add | EventEdit) -> JobResult:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "lodger.tools.calendar.worker"),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
    )
    try:
        async with asyncio.timeout(MOST_SECONDS):
            output, _ = await process.communicate(msgspec.json.encode(job))
        answer = msgspec.json.decode(output, type=JobResult)
    except (TimeoutError, msgspec.DecodeError):
        raise CalendarError(
            "The calendar takes too much time or memory to read. Ask for fewer days."
        ) from None
    finally:
        with suppress(ProcessLookupError):
            if process.returncode is None:
                process.kill()
        await process.wait()
    if answer.refusal:
        raise CalendarError(answer.refusal)
    return answer
