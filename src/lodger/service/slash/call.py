"""What a command is given, and what it may come to."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from lodger.core.record import Status
from lodger.core.turn import Submission, Turn
from lodger.service.service import Service


@dataclass(frozen=True)
class CommandCall:
    service: Service
    submission: Submission
    args: str
    key: str | None  # the same key marks the same message, sent again

    @property
    def session_id(self) -> str:
        return self.submission.session_id


@dataclass(frozen=True)
class Switch:
    """Say `text`, and go on in another conversation."""

    session_id: str
    text: str


CommandOutcome = str | tuple[str, Status] | Switch | Submission | Turn
CommandHandler = Callable[[CommandCall], Awaitable[CommandOutcome]]
