"""Sees from a turn's history that the model is getting nowhere."""

from typing import Literal, NamedTuple

from lodger.core.messages import (
    AssistantMessage,
    Json,
    Message,
    ToolCall,
    ToolResult,
    UserMessage,
)

REPEATS = 3  # of one step with one result, before the warning
LONGEST_CYCLE = 4  # steps; a cycle of two or more is warned of after two rounds
FAILURES_TO_WARN = 3
FAILURES_TO_STOP = 5

Calls = list[tuple[str, Json]]


class PastStep(NamedTuple):
    calls: Calls
    results: list[tuple[str, str]]  # status and text


class Circle(NamedTuple):
    kind: Literal["repeats", "fails", "hopeless"]
    next_calls: Calls | None = None  # what would go round once more

    def goes_on_with(self, calls: tuple[ToolCall, ...]) -> bool:
        return self.next_calls == [(call.name, call.args) for call in calls]


def circle(turn: tuple[Message, ...]) -> Circle | None:
    """A call whose result changes is progress, as in polling."""
    steps = _steps(turn)
    failures = 0
    while failures < len(steps) and all(s != "ok" for s, _ in steps[-1 - failures].results):
        failures += 1
    if failures >= FAILURES_TO_STOP:
        return Circle("hopeless")
    for period in range(1, LONGEST_CYCLE + 1):
        rounds = REPEATS if period == 1 else 2
        if len(steps) >= period * rounds and steps[-period * rounds :] == steps[-period:] * rounds:
            return Circle("repeats", steps[-period].calls)
    return Circle("fails") if failures == FAILURES_TO_WARN else None


def _steps(turn: tuple[Message, ...]) -> list[PastStep]:
    """The steps since the user last spoke."""
    steps: list[PastStep] = []
    for message in turn:
        if isinstance(message, UserMessage) and message.origin == "user":
            steps.clear()
        elif isinstance(message, AssistantMessage) and message.calls:
            steps.append(PastStep([(call.name, call.args) for call in message.calls], []))
        elif isinstance(message, ToolResult) and steps:
            steps[-1].results.append((message.status, message.text))
    return steps
