"""Reads a request as a whole: which words are the time, and whether it needs the agent."""

import re
from zoneinfo import ZoneInfo

from lodger.core.errors import UsageError
from lodger.schedules.phrase import UnclearTimeError, normalise
from lodger.schedules.when import parse_when
from lodger.store.schedules import Kind

LONGEST_READ = 500  # characters of a message that is searched for its time
_LONGEST_PHRASE = 12  # words
_OPENS = re.compile(
    r"(in|at|on|every|each|tomorrow|today|tonight|this|next|daily|hourly|weekly|monthly|nightly"
    r"|weekdays|weekends|(mon|tues|wednes|thurs|fri|satur|sun)days?|\d.*(am|pm|:\d\d))\W*",
    re.IGNORECASE,
)
_LOOSE_END = re.compile(
    r"(at|on|the|of|in|and|this|about|around|by|for|from|an?)\W*", re.IGNORECASE
)
# With one of these, the time that is named may not be the time that is meant.
_QUALIFIED = re.compile(
    r"\b(before|after|earlier|later|prior|ahead|except|but|not(?! to)|unless|again|twice"
    r"|then|instead|between|until|from(?! now)|(?<!s )time(?! to)"
    r"|[ecmp][sd]?t|ces?t|bst|ist)\b",
    re.IGNORECASE,
)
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
_WORK = re.compile(
    r"^(please )?(/\w|(check|summari[sz]e|fetch|search|look|find|list|report|run|execute|read"
    r"|write|generate|compile|count|translate|download|back ?up|say|reply|answer|give|show|get"
    r"|create|append|delete|use|scan|compare|analy[sz]e|what|how|which|(tell|send) me)\b)"
    r"|://|\?$|\b(job|summary|digest|briefing|workspace)\b|\w\.(txt|md|csv|json|log|sh|py)\b",
    re.IGNORECASE,
)


def kind_of(task: str, request: str = "", default: Kind = "reminder") -> Kind:
    """`request` is the owner's whole message, where the task is a model's extract of it."""
    if _REMIND.search(task) or _LEAD_IN.match(task):
        return "reminder"
    if _WATCH.search(task):
        return "watch"
    if _REMIND.search(request):
        return "reminder"
    if _WATCH.search(request):
        return "watch"
    return "job" if _WORK.search(task) else default


def reminder_text(task: str) -> str:
    """ "Remind me to stretch" is delivered as "stretch"."""
    lead_in = _LEAD_IN.match(task)
    return task[lead_in.end() :] if lead_in else task


def without_time(task: str, when: str) -> str:
    """For a model that copies the whole request into the task."""
    words = re.escape(when.strip())
    pattern = rf"^{words}\b,? | {words}\W*$|(?<=\bme) {words}\b"
    return re.sub(pattern, "", task, count=1, flags=re.IGNORECASE)


def time_phrases(text: str, now: float, zone: ZoneInfo) -> list[str]:
    """The longest runs of words that name a time, even an impossible or a past one."""
    words, found, start = text.split() if len(text) <= LONGEST_READ else [], [], 0
    while start < len(words):
        last = min(start + _LONGEST_PHRASE, len(words)) if _OPENS.fullmatch(words[start]) else start
        for end in range(last, start, -1):
            phrase = " ".join(words[start:end]).rstrip(",.;:!?")
            if not _LOOSE_END.fullmatch(words[end - 1]) and _is_time(phrase, now, zone):
                found.append(phrase)
                start = end - 1
                break
        start += 1
    return found


def bare_time(offered: str, now: float, zone: ZoneInfo) -> str:
    """A small model that translates a time adds words: the task, or "today" for a past hour."""
    if _is_valid(offered, now, zone):
        return offered
    phrases = [] if _QUALIFIED.search(offered) else time_phrases(offered, now, zone)
    bare = re.sub(r"(?i)\btoday\b", "", " ".join(phrases)).strip()
    return bare if _is_valid(bare, now, zone) else offered


def meant_time(offered: str, task: str, request: str, now: float, zone: ZoneInfo) -> str:
    """A small model drops words and invents dates, so the owner's own plain words come first."""
    phrases = [] if _QUALIFIED.search(request) else time_phrases(request, now, zone)
    if len(phrases) > 1 or _is_valid(offered, now, zone):
        phrases = [phrase for phrase in phrases if not _within(phrase, task)]
    if " and " not in request and _is_valid(" ".join(phrases), now, zone):
        phrases = [" ".join(phrases)]  # "tomorrow, remind me at 9"
    if len(phrases) != 1:
        return offered or next(iter(time_phrases(task, now, zone)), "")
    if not _is_valid(offered, now, zone):
        return phrases[0]
    if set(re.findall(r"\d+", request)) - set(re.findall(r"\d+", f"{phrases[0]} {task}")):
        return offered  # a number that code could not place may belong to the time
    # The model may know more, from earlier messages: "make it 5pm" is "tomorrow at 5pm".
    return offered if _within(phrases[0], offered) else phrases[0]


def _within(phrase: str, text: str) -> bool:
    """ "at 6" is within "6am", since a model may know which half of the day is meant."""
    wanted, given = (set(re.findall(r"[\d:]+|[^\W\d]+", normalise(t))) for t in (phrase, text))
    return wanted - {"at", "on"} <= given


def _is_valid(words: str, now: float, zone: ZoneInfo) -> bool:
    try:
        parse_when(words, now, zone)
    except UsageError:
        return False
    return True


def _is_time(words: str, now: float, zone: ZoneInfo) -> bool:
    try:
        parse_when(words, now, zone)
    except UsageError as error:
        return not isinstance(error, UnclearTimeError)
    return True
