"""Ports to storage and to the machinery that runs turns."""

from collections.abc import Awaitable, Callable
from typing import Protocol

from lodger.core.turn import Turn

Clock = Callable[[], float]
RunTurn = Callable[[Turn], Awaitable[None]]


class State(Protocol):
    """Small values that outlive the process."""

    def get(self, key: str) -> str | None: ...

    def set(self, key: str, value: str) -> None: ...
