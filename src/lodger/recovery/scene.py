"""What recovery knows of the conversation while it reads one step's replies."""

import re
from functools import cached_property

from lodger.core.messages import AssistantMessage, Message, ToolCall, ToolResult, UserMessage
from lodger.core.model import Request
from lodger.core.step import StepRules
from lodger.recovery.menu import Menu
from lodger.recovery.provenance import Provenance, sources_of

WISH_LENGTH = 1000  # characters at each end of a user's message that are read for cues


class Scene:
    def __init__(self, request: Request, rules: StepRules) -> None:
        self.request, self.rules = request, rules
        self.menu = Menu(request)
        self.turn = request.messages[rules.turn_start :]
        self.structured = rules.envelope or rules.schema is not None

    @cached_property
    def restrictive(self) -> bool:
        """A stranger's text may be in the history."""
        results = any(isinstance(message, ToolResult) for message in self.request.messages)
        return results or bool(self.rules.quoted)

    @cached_property
    def provenance(self) -> Provenance:
        return Provenance(sources_of(self.request.messages, self.rules.quoted), self.menu)

    @cached_property
    def wishes(self) -> list[str]:
        """What the user said, the latest first."""
        texts = [
            message.text
            for message in reversed(self.request.messages)
            if isinstance(message, UserMessage) and message.origin == "user"
        ]
        return [both_ends(text, WISH_LENGTH) for text in texts[:2]] or [""]

    def user_says(self, cue: re.Pattern[str], or_just_before: bool = False) -> bool:
        return any(cue.search(wish) for wish in self.wishes[: 2 if or_just_before else 1])

    @property
    def has_acted(self) -> bool:
        return any(isinstance(message, ToolResult) and message.acts for message in self.turn)

    @property
    def after_failure(self) -> bool:
        """The step comes right after a tool call that failed."""
        for message in reversed(self.turn):
            if not isinstance(message, ToolResult):
                break
            if message.status != "ok":
                return True
        return False


def outcomes(messages: tuple[Message, ...]) -> list[tuple[ToolCall, ToolResult]]:
    """Each call with its result."""
    calls: dict[str, ToolCall] = {}
    pairs = []
    for message in messages:
        if isinstance(message, AssistantMessage):
            calls |= {call.id: call for call in message.calls}
        elif isinstance(message, ToolResult) and message.call_id in calls:
            pairs.append((calls[message.call_id], message))
    return pairs


def both_ends(text: str, length: int) -> str:
    return text if len(text) <= 2 * length else f"{text[:length]}\n{text[-length:]}"
