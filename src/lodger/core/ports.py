"""Ports to storage and to the machinery that runs turns."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from typing import Protocol

from lodger.core.events import TurnEvent
from lodger.core.turn import Turn

Clock = Callable[[], float]
RunTurn = Callable[[Turn], Awaitable[None]]


class State(Protocol):
    """Small values that outlive the process."""

    def get(self, key: str) -> str | None: ...

    def set(self, key: str, value: str) -> None: ...


class TurnQueue(Protocol):
    """Runs every stored turn: a conversation's in order, and a dead process's again."""

    def enqueue(self, turn: Turn) -> None:
        """Called inside the transaction that stores the turn."""
        ...

    async def work(self, run: RunTurn) -> None:
        """Run turns until cancelled."""
        ...

    async def work_until(self, turn: Turn, run: RunTurn) -> None:
        """For a terminal: see this turn, and any stranded before it, to the end."""
        ...

    def is_attended(self, turn: Turn) -> bool:
        """Whether the turn belongs to this process or to another that lives."""
        ...

    async def aclose(self) -> None: ...


class Subscription(Protocol):
    async def get(self) -> TurnEvent:
        """Safe to cancel."""
        ...


class Bus(Protocol):
    """Live events. They may be lost; the store holds everything that must not be."""

    def publish(self, event: TurnEvent) -> None: ...

    def subscribe(self, session_id: str | None) -> AbstractContextManager[Subscription]:
        """One conversation's events, or all. Those of a running turn are replayed first."""
        ...


class Duties(Protocol):
    """Work that only one process may do at a time, such as polling Telegram."""

    async def perform(self, name: str, work: Callable[[], Awaitable[None]]) -> None:
        """Wait until no other process has the duty, then hold it while `work` runs."""
        ...

    def is_performed(self, name: str) -> bool: ...
