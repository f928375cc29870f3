"""Says what a turn's calls did, from their results alone."""

import re
from collections.abc import Callable, Iterator, Sequence

from lodger.agent.toolbox import UNKNOWN
from lodger.core.changes import Change
from lodger.core.messages import ToolCall, ToolResult
from lodger.core.model import DISPATCH
from lodger.core.record import headline
from lodger.recovery.claims import REPORTING, is_reported

MOST_LINES = 8
MOST_NAMED = 4  # things in one line
LONGEST_LINE = 600
UNDO = "/undo takes it back."
NO_UNDO = "No copy was kept of {}, so /undo can't bring that back."
REFUSED = "I didn't {}, since I was not given permission."
TROUBLES = {
    "error": "I tried to {}, and it failed.",
    "aborted": "I was stopped as I began to {}, so it may be partly done.",
}
_VERBS = {
    "read_file": "read",
    "write_file": "write",
    "edit_file": "edit",
    "move_file": "move",
    "delete_file": "delete",
    "send_file": "attach",
    "web_fetch": "fetch",
}
_PLAIN_START = re.compile(r"[^\n'\"`<{(\[]{0,60}")

CallOutcome = tuple[ToolCall, ToolResult]


def receipt_lines(outcomes: Sequence[CallOutcome], redact: Callable[[str], str]) -> list[str]:
    """Empty for a turn that only talked or looked."""
    lines: list[str] = []
    untold: list[Change] = []
    for at, (call, result) in enumerate(outcomes):
        is_output = result.final or result.relayed  # a skill's output is delivered as it is
        if is_reported(result) or (result.status == "unknown" and not was_interrupted(result)):
            lines.append(headline(result.text.replace("\n", " — "), LONGEST_LINE))
        elif result.status == "ok" and result.acts and not is_output:
            lines.append(f"Ran {_subject(call, redact)}.")
        elif result.status != "ok" and not _is_moot(call, outcomes[at + 1 :]):
            lines += _trouble(call, result, redact)
        untold += [
            change
            for change in result.changes
            if not _is_told(change, result) and (_is_loss(change) or not is_output)
        ]
    lines = list(dict.fromkeys(lines))
    if len(lines) > MOST_LINES:
        lines[MOST_LINES - 1 :] = [f"And {len(lines) - MOST_LINES + 1} more steps."]
        untold = [change for _, result in outcomes for change in result.changes]
    if untold:
        lines.append(" ".join(_changed(list(dict.fromkeys(untold)))))
    if way_back := _way_back([change for _, result in outcomes for change in result.changes]):
        lines[-1] += f" {way_back}" if lines[-1].endswith(".") else f". {way_back}"
    return lines


def was_interrupted(result: ToolResult) -> bool:
    """Otherwise an unknown outcome is one that the tool tells of in its own words."""
    return result.status == "unknown" and result.text == UNKNOWN


def _way_back(changes: Sequence[Change]) -> str:
    if lost := list(dict.fromkeys(_name(change) for change in changes if change.lost)):
        more = " and more" if len(lost) > MOST_NAMED else ""
        return NO_UNDO.format(", ".join(lost[:MOST_NAMED]) + more)
    return UNDO if any(map(_is_loss, changes)) else ""


def _trouble(call: ToolCall, result: ToolResult, redact: Callable[[str], str]) -> Iterator[str]:
    deed = _deed(call, redact)
    if result.status == "denied":
        yield REFUSED.format(deed)
    # A call that was turned down for its arguments never came as far as acting.
    elif result.status in TROUBLES and (
        result.acts or (result.status == "error" and call.name in REPORTING)
    ):
        yield TROUBLES[result.status].format(deed)


def _is_moot(call: ToolCall, later: Sequence[CallOutcome]) -> bool:
    """A later call did the same deed after all."""
    return any(
        result.status == "ok"
        and (result.acts or not call.args or other.args == call.args)
        and (other.name, _target(other)) == (call.name, _target(call))
        for other, result in later
    )


def _target(call: ToolCall) -> str:
    return str(next(filter(None, map(call.args.get, ("path", "command", "url"))), ""))


def _deed(call: ToolCall, redact: Callable[[str], str]) -> str:
    if call.name in ("memory", "schedule"):
        return f"change {'my memory' if call.name == 'memory' else 'the schedule'}"
    if call.name == "remind_person":
        return "set the reminder"
    if call.name == "mail":
        return "send the mail" if call.args.get("action") in ("send", "reply") else "use your mail"
    if call.name == "calendar":
        changes = call.args.get("action") in ("add", "move", "cancel")
        return f"{'change' if changes else 'use'} the calendar"
    if verb := _VERBS.get(call.name):
        return f"{verb} {headline(redact(_target(call)), 80) or 'a file'}"
    return f"run {_subject(call, redact)}"


def _subject(call: ToolCall, redact: Callable[[str], str]) -> str:
    """Of a command, only its plain start: the rest is the model's text, and may be a whole file."""
    if call.name == "spawn_subagent":
        return "a side task"
    named = call.args.get("name") if call.name == DISPATCH else None
    whole = redact(str(_target(call) if call.name == "exec" else named or call.name)).strip()
    start = _PLAIN_START.findall(whole)[0].strip()
    return f"`{start}{'' if start == whole else ' …'}`" if start else "a command"


def _is_loss(change: Change) -> bool:
    return change.action in ("deleted", "replaced")


def _is_told(change: Change, result: ToolResult) -> bool:
    """Only a move's own words leave something out: the file that it replaced."""
    is_silent = result.name == "move_file" and change.action == "replaced"
    return is_reported(result) and not is_silent


def _changed(changes: Sequence[Change]) -> Iterator[str]:
    for action in ("created", "changed", "moved", "replaced", "deleted"):
        alike = [change for change in changes if change.action == action]
        names = [_name(change) for change in alike if change.name][:MOST_NAMED]
        if more := sum(change.count for change in alike) - len(names):
            names.append(f"{more} more")
        if names:
            yield f"{action.capitalize()} {', '.join(names)}."


def _name(change: Change) -> str:
    name = headline(change.name, 80)
    if change.kind != "file":
        return f'the {change.kind} "{name}"'
    return f"{name} to {headline(change.to, 80)}" if change.to else name
