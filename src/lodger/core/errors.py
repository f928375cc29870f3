"""Failures with a message fit to show: each names the cause and the fix."""

from typing import Literal

ModelFault = Literal["auth", "not_found", "unreachable", "busy", "overflow", "no_tools", "refused"]


class LodgerError(Exception):
    """Shown to the owner as one line, with no traceback."""


class UsageError(LodgerError):
    """Wrong input or settings: exit code 2, HTTP 400."""


class NotFoundError(UsageError):
    """No such conversation, approval, schedule or fact: HTTP 404."""


class ForbiddenError(UsageError):
    """Only the owner may do it: HTTP 403."""


class TooLargeError(UsageError):
    """Input past a stated limit: HTTP 413."""


class ConflictError(UsageError):
    """The request clashes with what is stored: HTTP 409."""


class BusyError(UsageError):
    """Too much waits already: HTTP 429."""


class StorageError(LodgerError):
    """The database is full, locked, damaged or away: HTTP 503."""


class ToolError(Exception):
    """Raised by a tool. The message goes back to the model, so say what to do instead."""


class ModelError(LodgerError):
    """A model request failed. Only `unreachable` and `busy` are worth sending again."""

    def __init__(self, fault: ModelFault, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.fault: ModelFault = fault
        self.retry_after = retry_after


def missing_extra(feature: str, extra: str) -> UsageError:
    return UsageError(
        f"{feature} needs the '{extra}' extra. "
        f"In lodger's folder, run: .venv/bin/pip install '.[{extra}]' "
        f"(with a wheel: pip install 'WHEEL[{extra}]')."
    )
