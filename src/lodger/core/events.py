"""A turn is one stream of these events; every channel renders the same stream.

At `Done`, the `Text` since the last `Retract` adds up to the record's response.
"""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from lodger.core.messages import Json, ToolCall, ToolResult
from lodger.core.record import TurnRecord

Answer = Literal["once", "always", "wider", "no"]
ONLY_ONCE = "Only this once: no rule can cover it."  # for "always" where it was not offered
Stage = Literal[
    "queued", "loading", "loading_and_reading", "reading", "choosing", "writing", "working", "over"
]


class Approval(Struct, frozen=True, rename="camel"):
    """A question to the owner about one call, with its exact arguments."""

    id: str
    session_id: str
    turn_id: int
    tool: str
    args: Json
    summary: str  # the exact command, path or address
    reason: str
    expires: float
    always: str = ""  # what that answer would grant; if nothing, it means "once"
    wider: str = ""  # likewise, but it is no answer if empty
    person: str = ""  # the member whose agent asks
    job: int | None = None  # the schedule whose run asks
    job_title: str = ""  # as in "Job 3: back up the photos"
    asked: float = 0

    @property
    def grants(self) -> dict[Answer, str]:
        """The answers that would leave a rule."""
        offered: dict[Answer, str] = {"always": self.always, "wider": self.wider}
        return {answer: text for answer, text in offered.items() if text}

    @property
    def answers(self) -> tuple[Answer, ...]:
        """Those to offer."""
        return ("once", *self.grants, "no")


class Tagged(Struct, frozen=True, rename="camel", tag_field="type", tag=str.lower):
    pass


class Started(Tagged, frozen=True):
    user_input: str


class Text(Tagged, frozen=True):
    text: str


class Retract(Tagged, frozen=True):
    """The text so far is not the reply: a call followed it, or the request is sent again."""


class Progress(Tagged, frozen=True):
    """A passing remark from lodger, such as a handoff. Not part of the reply."""

    text: str


class Waiting(Tagged, frozen=True):
    """What a slow model is doing. Each replaces the last, and the stage `over` has no text."""

    stage: Stage
    text: str
    seconds_left: float | None = None  # of this stage, if that is known


class Recovered(Tagged, frozen=True):
    name: str


class Calling(Tagged, frozen=True):
    call: ToolCall


class Called(Tagged, frozen=True):
    result: ToolResult


class Asking(Tagged, frozen=True):
    approval: Approval


class Answered(Tagged, frozen=True):
    approval_id: str
    granted: bool


class Done(Tagged, frozen=True):
    record: TurnRecord


Event = (
    Started
    | Text
    | Retract
    | Progress
    | Waiting
    | Recovered
    | Calling
    | Called
    | Asking
    | Answered
    | Done
)
Emit = Callable[[Event], None]


class TurnEvent(Struct, frozen=True, rename="camel"):
    session_id: str
    turn_id: int
    event: Event


def catch_up(shown: str, reply: str) -> list[Text | Retract]:
    """The events that turn what is shown into the reply."""
    if not reply.startswith(shown):
        return [Retract(), Text(reply)]
    return [Text(reply[len(shown) :])] if reply != shown else []
