"""The process that parses iCalendar: one job in, one answer out."""

import resource
import signal
import sys
from contextlib import suppress

import msgspec

from lodger.tools.calendar.document import CalendarError
from lodger.tools.calendar.editing import added, edited
from lodger.tools.calendar.expanding import TooCostly, bounded, expand
from lodger.tools.calendar.jobs import MOST_SECONDS, Add, EventEdit, Expand, JobResult

MOST_MEMORY = 512 * 2**20
EDIT_SECONDS = 10


def _answer(job: Expand | Add | EventEdit) -> JobResult:
    if isinstance(job, Expand):
        return expand(job)
    try:
        with bounded(EDIT_SECONDS):
            return added(job) if isinstance(job, Add) else edited(job)
    except CalendarError as error:
        return JobResult(refusal=str(error))
    except (Exception, TooCostly):  # a broken event fails in many ways
        return JobResult(
            refusal="That event can't be written safely. Use your calendar app for it."
        )


def main() -> None:
    with suppress(ValueError, OSError):  # macOS refuses
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    signal.alarm(MOST_SECONDS)  # lodger may be gone by then
    job = msgspec.json.decode(sys.stdin.buffer.read(), type=Expand | Add | EventEdit)
    sys.stdout.buffer.write(msgspec.json.encode(_answer(job)))


if __name__ == "__main__":
    main()
