"""Renders a conversation for a model that knows nothing of tools.

Results stand in the user's seat, above the question that they answer. The model's own turns hold
only prose, so it is never shown a call to imitate. A finished turn always renders the same.
"""

import re
from itertools import zip_longest

from lodger.core.messages import AssistantMessage, Message, UserMessage
from lodger.providers.guided.clauses import still_open
from lodger.providers.guided.scene import FACTS_NOTE, TIME_NOTE, WORKSPACE_NOTE, Done, Turn
from lodger.providers.guided.words import FUNCTION_WORDS

CUE = "Answer from the text above."
_SHOWN_ARGUMENT = 200
# Shown a tool's name, a tiny model talks about the tool.
_HEADINGS = {
    "read_file": "Contents of",
    "web_fetch": "Text of the page",
    "list_dir": "Files in",
    "exec": "Output of",
}
_ABOUT_NOW = re.compile(r"(?i)\b(today|tomorrow|yesterday|ago|until|next|this (week|month|year))\b")
_ABOUT_TIME = re.compile(
    r"\b(time|date|day|days|week|weeks|weekday|month|months|year|years|clock|hours?|tomorrow"
    r"|yesterday|ago|until|till|late|old|today['’]s|(what|which)\b.*\btoday)\b",
    re.IGNORECASE,
)


def history(turns: list[Turn]) -> tuple[Message, ...]:
    messages: list[Message] = []
    for turn in turns:
        if turn.said or turn.events:
            messages.append(user_side(turn))
        if turn.reply:
            messages.append(AssistantMessage(turn.reply))
    return tuple(messages)


def user_side(turn: Turn) -> UserMessage:
    # A result that the reply repeats in full need not be read twice.
    shown = [done for done in results(turn) if done.result.text.strip() not in turn.reply]
    said = [_said(message, bool(shown)) for message in turn.messages]
    if said and shown and shown[-1].ok and shown[-1].call.name in _HEADINGS:
        said[0] += f"\n{CUE}"
    parts = [*map(result_block, shown), *said]
    images = tuple(image for message in turn.messages for image in message.images)
    return UserMessage("\n\n".join(parts) or "Go on.", images=images)


def results(turn: Turn) -> list[Done]:
    """Without the failures that the next call put right."""
    calls = turn.done
    return [
        done
        for done, after in zip_longest(calls, calls[1:])
        if done.ok or not (after and after.ok and after.call.name == done.call.name)
    ]


def result_block(done: Done) -> str:
    values = (str(value)[:_SHOWN_ARGUMENT] for value in done.call.args.values())
    heading = _HEADINGS.get(done.call.name, f"Result of {done.call.name}")
    about = " ".join([heading if done.ok else f"Failure of {done.call.name}", *values])
    return f'{about}:\n"""\n{done.result.text.strip()}\n"""'


def _said(message: UserMessage, has_results: bool) -> str:
    """The time costs 25 tokens and distracts a tiny model, so it is shown where it may matter."""
    start = message.text[:2000]
    words = start.lower().split()
    foreign = len(words) > 2 and FUNCTION_WORDS.isdisjoint(word.split("'")[0] for word in words)
    timely = foreign or (_ABOUT_NOW if has_results else _ABOUT_TIME).search(start)
    text = still_open(message.text) if has_results else message.text
    hidden = (WORKSPACE_NOTE,) if timely else (WORKSPACE_NOTE, TIME_NOTE)
    notes = [line for line in message.note.splitlines() if not line.startswith(hidden)]
    return "\n".join([*map(_in_first_person, notes), text])


def _in_first_person(note: str) -> str:
    """A tiny model does not see that "the user" is the one who is asking."""
    facts = note.removeprefix(FACTS_NOTE)
    return note if facts == note else f"I told you earlier: {facts.removesuffix(')')}"
