"""How a job's work went, from the results of its calls and never from the model's words."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from lodger.agent.toolbox import REFUSALS
from lodger.core.messages import ToolCall
from lodger.core.record import CallRecord, Status, TurnRecord, call_in_words
from lodger.store.schedules import Work

MOST_NAMED = 3
_EXIT_CODE = re.compile(r"^The command failed with exit code (-?\d+)\.$", re.MULTILINE)
# For these programs, exit code 1 is the answer "no".
_COMPARES = re.compile(r"(?:^|\|)\s*(?:[efp]?grep|rg|diff|cmp|test)\s[^|;&\n]*\Z")
_WORST_FIRST: tuple[Work, ...] = ("expired", "denied", "step_failed")
_ENDINGS: dict[Status, str] = {
    "model_error": "No model answered.",
    "format_error": "The model gave no usable reply.",
}


class WorkReport(NamedTuple):
    work: Work
    problem: str = ""


def work_of_status(status: Status) -> WorkReport:
    if status == "ok":
        return WorkReport("ok")
    return WorkReport("stopped" if status == "aborted" else "failed", _ENDINGS.get(status, ""))


def work_of(record: TurnRecord, side_tasks: Sequence[TurnRecord] = ()) -> WorkReport:
    if record.status != "ok":
        return work_of_status(record.status)
    troubles = [
        _trouble(call)
        for each in (record, *side_tasks)
        for at, call in enumerate(each.tool_calls, 1)
        if not (_worked(call) or _was_made_good(call, each.tool_calls[at:]))
    ]
    if not troubles:
        return WorkReport("ok")
    troubles = sorted(dict.fromkeys(troubles), key=lambda each: _WORST_FIRST.index(each.work))
    problems = [each.problem for each in troubles[:MOST_NAMED]]
    if more := len(troubles[MOST_NAMED:]):
        problems.append(f"And {more} more.")
    return WorkReport(troubles[0].work, " ".join(problems))


def _worked(call: CallRecord) -> bool:
    said_no = _exit_code(call) == "1" and _COMPARES.search(str(call.args.get("command", "")))
    return call.status == "ok" or bool(said_no)


def _was_made_good(call: CallRecord, later: Sequence[CallRecord]) -> bool:
    """The same tool then worked on the same thing, as after a slip in the arguments."""
    return any(
        other.status == "ok" and other.name == call.name and _subject(call) in ("", _subject(other))
        for other in later
    )


def _subject(call: CallRecord) -> str:
    names = ("path", "command", "url", "name", "action", "query")
    known = next(filter(None, map(call.args.get, names)), "")
    return str(known or (call.args if call.status != "error" else ""))


def _trouble(call: CallRecord) -> WorkReport:
    step = f"“{call_in_words(ToolCall('', call.name, call.args))}”"
    if call.result == REFUSALS["expired"]:
        return WorkReport("expired", f"{step} did not run: its approval got no answer in time.")
    if call.result == REFUSALS["nobody"]:
        return WorkReport(
            "denied", f"{step} did not run: it needs approval, and this job can't ask."
        )
    if call.status == "denied":
        return WorkReport("denied", f"{step} did not run: it was not allowed.")
    if call.status != "error":
        return WorkReport("step_failed", f"{step} may or may not have taken effect.")
    code = _exit_code(call)
    return WorkReport("step_failed", f"{step} failed{f' with exit code {code}' if code else ''}.")


def _exit_code(call: CallRecord) -> str:
    codes: list[str] = _EXIT_CODE.findall(call.result)
    return codes[-1] if codes else ""
