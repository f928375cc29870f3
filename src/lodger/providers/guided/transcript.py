"""Renders a conversation for a model that knows nothing of tools.

Results stand in the user's seat, above the question that they answer. The model's own turns hold
only prose, so it is never shown a call to imitate. A finished turn always renders the same.
"""

import re

from lodger.core.messages import AssistantMessage, Message, UserMessage
from lodger.providers.guided.scene import TIME_NOTE, WORKSPACE_NOTE, Done, Turn
from lodger.providers.guided.words import FUNCTION_WORDS

_SHOWN_ARGUMENT = 200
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
    shown = [done for done in turn.done if done.result.text.strip() not in turn.reply]
    parts = [*map(result_block, shown), *map(_said, turn.messages)]
    images = tuple(image for message in turn.messages for image in message.images)
    return UserMessage("\n\n".join(parts) or "Go on.", images=images)


def result_block(done: Done) -> str:
    values = (str(value)[:_SHOWN_ARGUMENT] for value in done.call.args.values())
    heading = " ".join([done.call.name, *values]).strip()
    outcome = "Result of" if done.ok else "Failure of"
    return f'{outcome} {heading}:\n"""\n{done.result.text.strip()}\n"""'


def _said(message: UserMessage) -> str:
    """The time costs 25 tokens and distracts a tiny model, so it is shown where it may matter."""
    start = message.text[:2000]
    words = start.lower().split()
    foreign = len(words) > 2 and FUNCTION_WORDS.isdisjoint(word.split("'")[0] for word in words)
    timely = foreign or _ABOUT_TIME.search(start)
    hidden = (WORKSPACE_NOTE,) if timely else (WORKSPACE_NOTE, TIME_NOTE)
    notes = [line for line in message.note.splitlines() if not line.startswith(hidden)]
    return "\n".join([*notes, message.text])
