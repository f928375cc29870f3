"""A turn is one stream of these events; every channel renders the same stream.

At `Done`, the `Text` since the last `Retract` adds up to the record's response.
"""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from lodger.core.messages import Json, ToolCall, ToolResult
from lodger.core.record import TurnRecord

Answer = Literal["once", "always", "wider", "no"]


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

    @property
    def grants(self) -> dict[Answer, str]:
        """The answers that would leave a rule."""
        offered: dict[Answer, str] = {"always": self.always, "wider": self.wider}
        return {answer: text for answer, text in offered.items() if text}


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
    Started | Text | Retract | Progress | Recovered | Calling | Called | Asking | Answered | Done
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
