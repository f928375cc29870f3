"""How a provider tells the turn that it serves what the model is busy with.

It is not an event of the model's stream, since that is silent for as long as the wait lasts.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from lodger.core.events import Stage

# The stage right now, and when by `time.monotonic` it should end; None if that is not known.
Outlook = Callable[[], tuple[Stage, float | None]]

_outlooks: ContextVar[list[Outlook] | None] = ContextVar("outlooks", default=None)


@contextmanager
def watching_waits() -> Iterator[list[Outlook]]:
    """The waits that this task is in, the innermost last."""
    outlooks: list[Outlook] = []
    token = _outlooks.set(outlooks)
    try:
        yield outlooks
    finally:
        _outlooks.reset(token)


@contextmanager
def waiting(outlook: Outlook) -> Iterator[None]:
    outlooks = _outlooks.get()
    if outlooks is None:
        outlooks = []
    outlooks.append(outlook)
    try:
        yield
    finally:
        outlooks.remove(outlook)
