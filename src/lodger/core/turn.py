"""A turn as it is accepted and stored, before it runs."""

from typing import Literal

from msgspec import Struct

from lodger.core.messages import Image, Json, Part

BRIEFING, BRIEFING_REQUEST = "briefing", "Give me my briefing"


class TurnOptions(Struct, frozen=True, omit_defaults=True):
    """A turn's authority and manner. It is fixed when the turn is accepted."""

    approvals: Literal["ask", "grant", "deny"] = "ask"
    tools: tuple[str, ...] | None = None  # None: all of them
    rules: tuple[tuple[str, str], ...] | None = None  # "always" rules in force; None: today's
    stream: bool = True
    schema: Json | None = None
    background: bool = False
    firing: int | None = None  # the scheduled firing that this turn serves
    subagent: bool = False
    briefing: bool = False  # code makes the first call, to that tool
    room: bool = False  # others read the reply, so no private facts are used


class Submission(Struct, frozen=True, omit_defaults=True):
    session_id: str
    text: str
    # `CHANNEL:ADDRESS` for the outbox. Empty when the client reads the reply from the store.
    route: str = ""
    images: tuple[Image, ...] = ()
    uploads: tuple[str, ...] = ()  # workspace paths; they taint the conversation
    options: TurnOptions = TurnOptions()
    spoken: bool = False  # it came as a voice message
    parts: tuple[Part, ...] = ()  # of `text`, if the owner did not write it all
    replaces: int | None = None  # of a retry or an edit: the first attempt
    remark: str = ""  # what lodger adds to the reply, whatever the model says


class Turn(Struct, frozen=True):
    id: int
    submission: Submission
    accepted: float

    @property
    def session_id(self) -> str:
        return self.submission.session_id

    @property
    def options(self) -> TurnOptions:
        return self.submission.options
