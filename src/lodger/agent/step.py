"""Drives one step: sends what the recovery ladder asks for, until it has a usable message."""

from collections.abc import Callable

from lodger.agent.setup import Agent
from lodger.core.errors import ModelError
from lodger.core.events import Emit, Recovered, Retract, Text
from lodger.core.model import Model, Reply, Request
from lodger.core.moves import Repertoire
from lodger.core.record import Usage
from lodger.core.step import Decision, Exchange, StepLog, StepRules
from lodger.core.text import storable
from lodger.recovery.gate import StreamGate
from lodger.recovery.ladder import Climb
from lodger.recovery.screen import StepScreen


async def take_any_step(
    agent: Agent,
    model: Model,
    request: Request,
    rules: StepRules,
    repertoire: Callable[[], Repertoire],
    emit: Emit,
) -> Decision:
    """With the model's native tools, or guided, whichever it needs. The caller shows the rest."""
    if (await model.info()).tools:
        decision = await take_step(model, request, rules, emit)
        if decision.status != "model_error" or (await model.info()).tools:
            return decision
        emit(Recovered("guided_mode"))  # it has refused tools, or its fallback has none
        emit(Retract())
    return await agent.guide().step(model, request, rules, repertoire(), emit)


async def take_step(model: Model, request: Request, rules: StepRules, emit: Emit) -> Decision:
    """Ask the model, with recovery. A `ModelError` becomes a decision that says what happened.

    Afterwards the `Text` since the last `Retract` is the reply, or nothing if calls are to run.
    """
    climb = Climb(request, rules, model.has_fallback)
    screen = StepScreen(emit)
    exchanges: list[Exchange] = []
    announced, overflow = 0, False
    while True:
        for name in climb.recoveries[announced:]:
            emit(Recovered(name))
        announced = len(climb.recoveries)
        if outcome := climb.outcome:
            break
        try:
            reply = await _ask(model, climb, screen, emit)
        except ModelError as error:
            exchanges.append(Exchange(climb.request, error=str(error)))
            overflow = error.fault == "overflow"
            climb.failed(str(error))
        else:
            exchanges.append(Exchange(climb.request, reply))
            climb.replied(reply)
    words = outcome.shown.words if outcome.shown else outcome.message.text
    screen.settle("" if outcome.message.calls else words)
    return Decision(
        outcome.message,
        StepLog(rules, model.has_fallback, tuple(exchanges)),
        outcome.status,
        outcome.summary,
        outcome.model,
        sum((each.reply.usage for each in exchanges if each.reply), Usage()),
        overflow and outcome.status == "model_error",
        shown=outcome.shown,
    )


async def _ask(model: Model, climb: Climb, screen: StepScreen, emit: Emit) -> Reply:
    reply = Reply()
    gate = _new_draft(climb, screen)
    async for event in model.stream(climb.request):
        if isinstance(event, Text):
            screen.write(gate(storable(event.text)))
        elif isinstance(event, Retract):
            gate = _new_draft(climb, screen)
        elif isinstance(event, Reply):
            reply = event
        else:
            emit(event)
    return reply


def _new_draft(climb: Climb, screen: StepScreen) -> Callable[[str], str]:
    """A gate for one reply's text. JSON is shown only once it has been checked."""
    screen.start_over()
    if not climb.scene.rules.recover:
        return lambda chunk: chunk
    if climb.scene.structured or not climb.request.stream:
        return lambda chunk: ""
    gate = StreamGate(climb.scene, climb.request)
    screen.write(gate.feed(climb.begun))
    return gate.feed
