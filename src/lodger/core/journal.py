"""What a running turn saves as it goes, and the port through which it does."""

from typing import Protocol

from msgspec import Struct

from lodger.core.messages import Message
from lodger.core.record import TurnRecord, Usage
from lodger.core.step import StepLog
from lodger.core.turn import Turn


class Window(Struct, frozen=True, omit_defaults=True):
    """The part of a conversation that the model sees. Positions count its messages from 0."""

    first: int = 0  # earlier messages are replaced by `summary`
    summary: str = ""
    trimmed: int = 0  # tool output and images before this position are left out
    clip: int = 0  # if set, the characters kept of any one message before `clipped`
    clipped: int = 0
    model: str = ""  # the model that the figures below were learnt from
    scale: float = 1  # the provider's token count over our estimate
    limit: int = 0  # the largest request, learnt from an overflow error
    used: int = 0  # tokens in the last request


class TurnState(Struct, omit_defaults=True):
    """With the stored messages, all that is needed to resume a turn."""

    start: int  # position of the turn's first message
    iteration: int = 0
    handoffs: int = 0
    run_start: int = 0  # position at which the run after the last handoff began
    started: str = ""  # id of the last call whose side effect has begun
    subagents: int = 0
    model: str = ""
    usage: Usage = Usage()
    recoveries: list[str] = []


class Saved(Struct, frozen=True):
    window: Window
    tainted: bool
    state: TurnState | None  # None until the turn has begun
    offset: int  # position of `messages[0]`
    messages: list[Message]


class Changes(Struct, frozen=True):
    """Saved whole or not at all."""

    state: TurnState
    window: Window
    tainted: bool
    position: int  # of `messages[0]`
    messages: list[Message]
    steps: list[StepLog]
    joined: list[int]  # waiting turns whose messages this one took in


class Journal(Protocol):
    """One turn's storage."""

    def load(self) -> Saved: ...

    def save(self, changes: Changes) -> None: ...

    def waiting(self) -> list[Turn]:
        """Later turns of the conversation, oldest first."""
        ...

    def checkpoint(self, changes: Changes, record: TurnRecord) -> None: ...

    def finish(self, changes: Changes, record: TurnRecord) -> None: ...
