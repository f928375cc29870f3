"""Reads a task: whether it needs the agent, and which of its words are to be delivered."""

import re

from lodger.store.schedules import ScheduleKind

_REMIND = re.compile(r"\b(remind|reminder|wake me|nudge me|ping me|alarm|timer)\b", re.IGNORECASE)
_LEAD_IN = re.compile(
    r"(please )?((remind|tell) (me|the user|user) (to|that)|remind (me|the user)( about| of)?"
    r"|(set )?(a )?reminder( to| for| about|:))\s+",
    re.IGNORECASE,
)
_WATCH = re.compile(
    r"\b(only (\w+ ){0,4}(if|when)|(tell|alert|notify|warn|message) me (only )?(if|when)"
    r"|let me know (only )?(if|when)|stay (quiet|silent)|nothing to report)\b|^monitor\b"
    r"|^watch\b.*(\bfor\b|://)",
    re.IGNORECASE,
)
_BRIEFING = re.compile(
    r"(please )?(((send|give|get|show|make)( me| the user)? )?((an?|my|the|your) )?(\w+ )?briefing"
    r"|brief me)( please)?\W*",
    re.IGNORECASE,
)
_WORK = re.compile(
    r"^(please )?(/\w|(check|summari[sz]e|fetch|search|look|find|list|report|run|execute|read"
    r"|write|generate|compile|count|translate|download|back ?up|say|reply|answer|give|show"
    r"|create|append|delete|use|scan|compare|analy[sz]e|what|how|which|(tell|send|get) me"
    r"|get (the|my|today|latest|current))\b)"
    r"|://|\?$|\b(job|summary|digest|briefing|workspace)\b|\w\.(txt|md|csv|json|log|sh|py)\b",
    re.IGNORECASE,
)


def kind_of(task: str, request: str = "", default: ScheduleKind = "reminder") -> ScheduleKind:
    """`request` is the owner's whole message, where the task is a model's extract of it."""
    if is_briefing(task) and not _REMIND.search(request):
        return "briefing"
    if _REMIND.search(task) or _LEAD_IN.match(task):
        return "reminder"
    if _WATCH.search(task):
        return "watch"
    if _REMIND.search(request):
        return "reminder"
    if _WATCH.search(request):
        return "watch"
    return "job" if _WORK.search(task) else default


def is_briefing(task: str) -> bool:
    """It asks for a briefing and nothing else, so no model need decide what to do."""
    return _BRIEFING.fullmatch(task.strip()) is not None


def reminder_text(task: str) -> str:
    """ "Remind me to stretch" is delivered as "stretch"."""
    lead_in = _LEAD_IN.match(task)
    return task[lead_in.end() :] if lead_in else task


def without_time(task: str, when: str) -> str:
    """For a model that copies the whole request into the task."""
    words = re.escape(when.strip())
    pattern = rf"^{words}\b,? | {words}\W*$|(?<=\bme) {words}\b"
    return re.sub(pattern, "", task, count=1, flags=re.IGNORECASE)
