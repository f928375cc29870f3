"""The turn record. Its JSON names are public."""

from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct, structs

from lodger.core.changes import Change
from lodger.core.messages import CallOrigin, CallStatus, Json, ToolCall
from lodger.core.text import clipped

Status = Literal[
    "ok", "format_error", "model_error", "checkpoint_reached", "intervention_required", "aborted"
]


class Usage(Struct, frozen=True, rename="camel"):
    input_tokens: int = 0  # cached ones included
    output_tokens: int = 0
    cached_tokens: int = 0
    requests: int = 0
    model_seconds: float = 0
    prompt_seconds: float = 0  # reading the prompt, where the server says
    load_seconds: float = 0  # loading the model, where the server says
    cost: float = 0  # US dollars, where the provider says

    def __add__(self, other: "Usage") -> "Usage":
        pairs = zip(structs.astuple(self), structs.astuple(other), strict=True)
        return Usage(*(round(mine + theirs, 9) for mine, theirs in pairs))


class CallRecord(Struct, frozen=True):
    name: str
    args: Json
    status: CallStatus
    result: str
    origin: CallOrigin = "native"


class TurnRecord(Struct, frozen=True, rename="camel"):
    ts: str
    session_id: str
    status: Status
    model: str
    iteration: int
    user_input: str  # empty for a notice, such as a reminder
    response: str
    log_summary: str
    tool_calls: tuple[CallRecord, ...] = ()
    recoveries: tuple[str, ...] = ()
    usage: Usage = Usage()
    turn_id: int = 0
    seconds: float = 0
    files: tuple[str, ...] = ()  # absolute paths that `send_file` handed over
    answered_with: int | None = None  # the turn that took this message in mid-way
    changes: tuple[Change, ...] = ()
    trusted: bool = False  # no stranger could have shaped the response
    not_run: bool = False  # it was stopped while it waited its turn
    replaced_by: int | None = None  # the retry or edit that made this an earlier version
    files_of: int = 0  # in a notice: the job's turn, which handed over the `files`


def dollars(cost: float) -> str:
    """A turn may cost a small part of a cent."""
    return f"${cost:,.2f}" if cost >= 1 else f"${cost:.6f}".rstrip("0").ljust(5, "0")


def headline(text: str, width: int = 100) -> str:
    """The start of `text` on one line."""
    return clipped(" ".join(text[: width * 4].split()), width)


def call_in_words(call: ToolCall) -> str:
    """In words that can't be mistaken for a call."""
    values = (call.args.get("path"), *call.args.values())
    subject = next((value for value in values if isinstance(value, str)), "")
    return f"{call.name} {headline(subject, 60)}".strip()


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")
