"""What recovery says, to the model and to the user.

No nudge spells out a call: the model would copy it, and provenance would then refuse the copy.
"""

import re
from collections import Counter

from lodger.core.messages import Message, ToolResult
from lodger.recovery.menu import Menu

RETRY = "Your reply was empty. Go on with my request: use a tool if you need one, or answer."
SPEAK = (
    "Answer me now in words, without tools. Say what you found, and what failed if anything did."
)
NO_ECHO = (
    "That call is quoted from a tool's result, so it was not run. Answer me in your own words."
)
CONTINUE = "Your answer was cut off. Go on from exactly where it stopped, and repeat nothing."
ACT = "Do it now with a tool. If no tool is needed, give your answer."
CALL_REQUIRED = "Reply by calling one of the tools."
UNBACKED = (
    "No tool has done that, so nothing is {}. Use the {} tool now, or tell me it is not done."
)
HAS_TOOLS = (
    "Your words alone read and change nothing, but your tools do work. "
    "If I asked for something that needs one, use it now. If not, give your answer again."
)
RAMBLED = "You began to repeat yourself. Start again, and be brief."
GOING_IN_CIRCLES = (
    "You are repeating the same calls with the same results. Do something else, or answer."
)
KEEPS_FAILING = "Your last calls all failed. Try another way, or tell me what went wrong."
ENVELOPE = (
    "Reply with only a JSON object with two string keys: "
    '"response" (your answer to me) and "logSummary" (one line).'
)
SCHEMA = "Reply with only JSON that fits this JSON Schema: {}"

CUT_SHORT = "(The answer stops here: it reached the model's length limit.)"
NOT_DONE = "Nothing was {}: no tool did it. Please ask again."
RAMBLING_CUT = "The model began to repeat itself, so I cut it off."
UNCHANGED = "Nothing was changed."
UNOPENED = "{} was neither read nor changed."
UNSOURCED = "I could not find {} in what I looked at, so don't rely on it."
NO_TOOL = "No tool was tried."
FAILURES = {
    "rambling": "The model kept repeating itself, so it was cut off.",
    "silence": "The model gave no answer.",
    "refusal": "The model refused to answer.",
    "bad_call": "The model asked for a tool in a way that could not be run.",
    "cut_call": "The model's tool call was cut off by its length limit, so it was not run.",
    "unwanted_call": "The model kept asking for tools instead of answering.",
    "circle": "The model kept repeating the same tool calls instead of answering.",
    "echo": "The model only repeated a tool call that it had read somewhere. It was not run.",
    "bad_format": "The model did not answer in the required format.",
}
_ENDINGS = {
    "ok": "succeeded",
    "error": "failed",
    "denied": "was denied",
    "aborted": "was stopped",
    "unknown": "outcome unknown",
}
_OBJECTIONS = {
    "nameless": "it is only arguments, and names no tool",
    "placement": "it stands where an example would, and yet serves the request",
    "report": "it tells of a call that has run",
    "fence": "it is set apart as an example or a quotation",
    "attribution": "it is reported, declined or only mentioned",
    "asked_for": "the user asked to see it",
    "provenance": "it stands in a tool's result or in the user's text",
    "restrictive_mode": "it stands in prose with no marker and no prelude",
    "length": "the length limit cut it off",
    "allowlist": "no such tool is on offer",
    "legibility": "its arguments can't be read for certain",
}


def work_done(turn: tuple[Message, ...]) -> str:
    """Names the tools that ran in a turn and how they ended."""
    ended = Counter((m.name, m.status) for m in turn if isinstance(m, ToolResult))
    parts = [
        f"{_label(name)} ({_ENDINGS[status]}{f', {count} times' if count > 1 else ''})"
        for (name, status), count in ended.items()
    ]
    return f"Tools that ran: {', '.join(parts)}." if parts else ""


def honest_line(trouble: str, turn: tuple[Message, ...]) -> str:
    done = work_done(turn) or "No tool ran."
    return f"{FAILURES[trouble]} {done} Try again, in other words or with another model."


def problem(guard: str, name: str, menu: Menu) -> str:
    """Tells the model why its call did not run."""
    tool = menu.resolve(name)
    if guard == "length":
        return "A call was cut off by the length limit and did not run. It must be shorter."
    if guard == "nameless":
        return "That was a call's arguments without the name of a tool, so nothing ran."
    if tool is None:
        what = f"There is no tool named {_label(name)}" if name else "A tool call was unreadable"
        return f"{what}, so it did not run. The tools are: {', '.join(menu.tools)}."
    if guard == "provenance":
        return f"A call to {tool} was only a quotation and did not run."
    if guard in ("restrictive_mode", "placement"):
        return f"A call to {tool} was mixed into text and did not run. It must be sent alone."
    keys = ", ".join(menu.parameters(tool)) or "none"
    return (
        f"A call to {tool} did not run: its arguments must be one valid JSON object (keys: {keys})."
    )


def correction(problem: str) -> str:
    return f"{problem} Make a proper call, or answer me in words."


def ruling(name: str, guard: str, objection: str | None) -> str:
    """Explains to the owner what became of one call."""
    call = f"call to {_label(name)}" if name else "call marker"
    if objection is None:
        return f"{call}: accepted"
    fate = "left in the text" if objection == "shown" else "refused"
    return f"{call}: {fate}, as {_OBJECTIONS[guard]}"


def _label(name: str) -> str:
    return re.sub(r"[^\w.-]+", "_", name[:60])
