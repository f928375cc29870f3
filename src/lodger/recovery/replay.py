"""Runs an archived step through today's ladder, with the archive standing in for the model."""

from msgspec import Struct

from lodger.core.messages import Json
from lodger.core.model import Reply, Request
from lodger.core.record import Status
from lodger.core.step import StepLog
from lodger.recovery.ladder import Climb, without_warning


class ReplayedReply(Struct, frozen=True, omit_defaults=True):
    """One archived reply or error, and what recovery makes of it."""

    reply: Reply | None
    error: str = ""
    findings: tuple[str, ...] = ()  # what became of each call in it
    troubles: tuple[str, ...] = ()
    recoveries: tuple[str, ...] = ()


class ReplayResult(Struct, frozen=True):
    """What a step comes to. Without a status, recovery now asks what the archive can't answer."""

    status: Status | None
    text: str
    calls: tuple[tuple[str, Json], ...]
    recoveries: tuple[str, ...]


class Replayed(Struct, frozen=True):
    moves: tuple[ReplayedReply, ...]
    verdict: ReplayResult
    unused: int  # archived exchanges that today's recovery does not come to


class FixtureStep(Struct, frozen=True):
    """A step of a test fixture."""

    step: StepLog
    expect: ReplayResult


def replay(log: StepLog) -> Replayed:
    climb = Climb(without_warning(log.exchanges[0].request), log.rules, log.has_fallback)
    moves: list[ReplayedReply] = []
    for exchange in log.exchanges:
        if climb.outcome or _manner(exchange.request) != _manner(climb.request):
            break
        seen, read = len(climb.recoveries) if moves else 0, len(climb.attempts)
        if exchange.reply is None:
            climb.failed(exchange.error)
        else:
            climb.replied(exchange.reply)
        readings = [attempt.reading for attempt in climb.attempts[read:]]
        findings = tuple(note for reading in readings for note in reading.notes)
        troubles = tuple(trouble for reading in readings for trouble in reading.troubles)
        recoveries = tuple(climb.recoveries[seen:])
        moves.append(ReplayedReply(exchange.reply, exchange.error, findings, troubles, recoveries))
    return Replayed(tuple(moves), _verdict(climb), len(log.exchanges) - len(moves))


def _manner(request: Request) -> tuple[str, bool]:
    """A reply is no answer to a request for other tools or another model."""
    return request.tool_choice, request.use_fallback


def _verdict(climb: Climb) -> ReplayResult:
    if climb.outcome is None:
        return ReplayResult(None, "", (), tuple(climb.recoveries))
    message = climb.outcome.message
    calls = tuple((call.name, call.args) for call in message.calls)
    return ReplayResult(climb.outcome.status, message.text, calls, tuple(climb.recoveries))
