"""The messages of a conversation. They are stored as JSON, so a new field needs a default."""

from typing import Any, Literal

from msgspec import Struct

from lodger.core.changes import Change

Json = dict[str, Any]

# `unknown`: the process died while the call ran. `aborted`: it was stopped, or never started.
CallStatus = Literal["ok", "error", "denied", "aborted", "unknown"]


CallOrigin = Literal[
    "native",  # the server sent it as a call
    "salvaged",  # recovery lifted it from the model's text
    "guided",  # a model's step in guided mode
    "glance",  # code looked, before the model was asked
    "typed",  # the owner's own `/skill`
    "scheduled",  # a job's `/skill`, or a native call in a job
]


class Part(Struct, frozen=True):
    """A stretch of a message, such as a forwarded one, and who wrote it."""

    text: str
    author: Literal["owner", "lodger", "stranger"]
    trusted: bool = False  # no stranger could have shaped it; otherwise it taints


class Image(Struct, frozen=True):
    media_type: str
    data: bytes


class ToolCall(Struct, frozen=True, omit_defaults=True):
    id: str
    name: str
    args: Json
    origin: CallOrigin = "native"


class UserMessage(Struct, frozen=True, omit_defaults=True, tag="user", tag_field="role"):
    """Text in the user's seat. Origin `lodger` marks a nudge, a summary or a checkpoint."""

    text: str
    note: str = ""  # the time and recalled facts; stored, so that the prefix never changes
    images: tuple[Image, ...] = ()
    origin: Literal["user", "lodger"] = "user"
    parts: tuple[Part, ...] = ()  # of `text`, if its origin did not write it all

    @property
    def authored(self) -> tuple[Part, ...]:
        return self.parts or (
            Part(self.text, "owner" if self.origin == "user" else "lodger", True),
        )

    @property
    def content(self) -> str:
        """What a provider sends."""
        return f"{self.text}\n\n{self.note}" if self.note else self.text


class Thing(Struct, frozen=True, array_like=True, omit_defaults=True):
    label: str  # how the model names it
    value: str  # how a tool does
    shown: str = ""  # how the prompt does; empty if it is no more than a choice


class Seen(Struct, frozen=True):
    """Things of one topic, such as files or facts, that code found for a message."""

    topic: str
    things: tuple[Thing, ...]


class Guidance(Struct, frozen=True, omit_defaults=True):
    """What guided mode needs to show a step again, byte for byte."""

    move: Json = {}  # as the model wrote it
    seen: tuple[Seen, ...] = ()


class AssistantMessage(Struct, frozen=True, omit_defaults=True, tag="assistant", tag_field="role"):
    """Holds text, calls or both; never neither."""

    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    reasoning: str = ""
    opaque: Json | None = None  # blocks that a provider wants back unaltered, keyed by its wire
    guidance: Guidance | None = None


class ToolResult(Struct, frozen=True, omit_defaults=True, tag="tool", tag_field="role"):
    call_id: str
    name: str
    text: str
    status: CallStatus = "ok"
    untrusted: bool = False  # strangers wrote it, so it taints the conversation
    final: bool = False  # it is the turn's reply, as a prompt or script skill's output is
    files: tuple[str, ...] = ()  # absolute paths to hand to the user
    relayed: bool = False  # it is a part of the reply, and the turn goes on
    orders: bool = False  # the owner's own instructions, from a skill
    changes: tuple[Change, ...] = ()
    acts: bool = False  # the call was more than a look, so the receipt names it


Message = UserMessage | AssistantMessage | ToolResult
