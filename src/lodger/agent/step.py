"""Drives one step: sends the request, and hands back a usable message."""

import json

from lodger.core.errors import ModelError
from lodger.core.events import Emit, Retract, Text
from lodger.core.messages import AssistantMessage, ToolCall
from lodger.core.model import Model, Reply, Request
from lodger.core.step import Decision, Exchange, StepLog, StepRules
from lodger.core.text import storable


async def take_step(model: Model, request: Request, rules: StepRules, emit: Emit) -> Decision:
    """Ask the model. Never raises `ModelError`."""
    reply = Reply()
    try:
        async for event in model.stream(request):
            if isinstance(event, Reply):
                reply = event
            elif not isinstance(event, Text | Retract):
                emit(event)
    except ModelError as error:
        log = StepLog(rules, model.has_fallback, (Exchange(request, error=str(error)),))
        emit(Text(str(error)))
        message = AssistantMessage(str(error))
        return Decision(message, log, "model_error", overflow=error.fault == "overflow")
    log = StepLog(rules, model.has_fallback, (Exchange(request, reply),))
    calls = []
    for index, raw in enumerate(reply.calls):
        try:
            calls.append(
                ToolCall(raw.id or f"call_{index}", raw.name, dict(json.loads(raw.arguments)))
            )
        except (ValueError, TypeError):
            continue
    text = storable(reply.text).strip()
    if calls:
        return Decision(
            AssistantMessage(text, tuple(calls)), log, "ok", "", reply.model, reply.usage
        )
    emit(Text(text or "The model gave no answer."))
    message = AssistantMessage(text or "The model gave no answer.")
    return Decision(message, log, "ok" if text else "format_error", "", reply.model, reply.usage)
