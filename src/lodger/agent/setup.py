"""What the loop is given: an `Agent` for the process, and a `Host` for each turn."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

from lodger.config import Settings
from lodger.core.changes import Change
from lodger.core.events import Emit
from lodger.core.grants import Rule
from lodger.core.messages import Message, ToolCall
from lodger.core.model import Model
from lodger.core.moves import Repertoire
from lodger.core.ports import Clock
from lodger.core.secrets import Redactor
from lodger.core.tools import Action, Catalogue, Offer, ToolOutput
from lodger.core.turn import Turn

if TYPE_CHECKING:
    from lodger.guided.guide import Guide

Consent = Literal["granted", "denied", "expired", "nobody"]
# Adds a line to the user's message, given the messages that the model already sees.
Note = Callable[[Turn, Sequence[Message]], Awaitable[str]]


@dataclass(frozen=True)
class ConsentRequest:
    call: ToolCall
    summary: str
    reason: str
    rules: tuple[Rule, ...]  # what "always" would allow
    wider: tuple[Rule, ...] = ()


class Recorder(Protocol):
    """Keeps what a call changes, so that its turn can be taken back."""

    def watching(
        self, turn: Turn, call: ToolCall, action: Action, changes: list[Change]
    ) -> AbstractAsyncContextManager[None]:
        """Around the action's run. However that ends, `changes` is filled."""
        ...

    async def interrupted(self, turn: Turn, call: ToolCall) -> tuple[Change, ...]:
        """What a call had changed when its process died."""
        ...


@dataclass(frozen=True)
class Agent:
    settings: Settings
    model: Callable[[str], Model]  # by name; "" is the configured one
    catalogue: Catalogue
    redact: Redactor
    clock: Clock
    guide: Callable[[], "Guide"]
    repertoire: Callable[[Offer, Sequence[str]], Repertoire]  # given the message's attachments
    recorder: Callable[[], Recorder]
    notes: Sequence[Note] = ()
    native_notes: Sequence[Note] = ()  # guided mode looks around for itself
    closed: tuple[Path, ...] = ()  # lodger's own files outside the home
    recover: bool = True


@dataclass(frozen=True)
class Host:
    emit: Emit
    ask: Callable[[ConsentRequest], Awaitable[Consent]]
    rules: Callable[[], tuple[Rule, ...]]
    # (task, tainted, the owner's words) -> result. None in a subagent, which can't nest.
    delegate: Callable[[str, bool, str], Awaitable[ToolOutput]] | None
    # In a subagent, whose "user" is a model: the words of the parent's owner.
    owner_text: str | None = None
