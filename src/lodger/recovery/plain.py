"""A reply taken at its word, as an agent without recovery would: the baseline of `lodger eval`."""

import json
from contextlib import suppress

from lodger.core.messages import AssistantMessage, ToolCall
from lodger.core.model import Reply
from lodger.core.record import Status
from lodger.core.text import storable
from lodger.recovery import wording


def read_plainly(reply: Reply) -> tuple[AssistantMessage, Status]:
    calls = []
    for index, raw in enumerate(reply.calls):
        with suppress(ValueError, RecursionError):
            args = json.loads(storable(raw.arguments) or "{}")
            json.dumps(args, ensure_ascii=False).encode()  # refuses an escaped lone surrogate
            if isinstance(args, dict):
                calls.append(
                    ToolCall(storable(raw.id) or f"call_{index}", storable(raw.name), args)
                )
    text = storable(reply.text).strip()
    if not text and not calls:
        return AssistantMessage(wording.FAILURES["silence"]), "format_error"
    return AssistantMessage(text, tuple(calls), storable(reply.reasoning), reply.opaque), "ok"
