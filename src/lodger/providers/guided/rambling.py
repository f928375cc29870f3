"""Hangs up on a model that has fallen into a loop, which on a CPU would cost minutes."""

import zlib
from collections.abc import AsyncGenerator

from lodger.core.events import Recovered, Retract, Text
from lodger.core.model import Model, ModelEvent, Reply, Request
from lodger.core.record import Usage
from lodger.providers.layer import events_of

WINDOW = 600  # characters
LOOP_RATIO = 0.16  # prose compresses to about 0.6 of its size, and a table or code to 0.3
_ECHO = 40  # characters that, met twice, show where the loop began


async def until_it_loops(model: Model, request: Request) -> AsyncGenerator[ModelEvent]:
    """The model's events; after a loop, the reply is what it said before."""
    said = ""
    async with events_of(model, request) as events:
        async for event in events:
            yield event
            if isinstance(event, Reply):
                return
            if isinstance(event, Retract):
                said = ""
            elif isinstance(event, Text):
                said += event.text
                if request.schema is None and _loops(said):
                    break
    kept = _before_the_loop(said)
    yield Recovered("rambling_cut")
    yield Retract()
    yield Text(kept)
    yield Reply(kept, model=model.name, usage=Usage(requests=1))


def _loops(text: str) -> bool:
    tail = text[-WINDOW:].encode()
    return len(text) >= WINDOW and len(zlib.compress(tail)) < LOOP_RATIO * len(tail)


def _before_the_loop(text: str) -> str:
    start = max(len(text) - 2 * WINDOW, 1)
    again = (i for i in range(start, len(text) - _ECHO) if text.find(text[i : i + _ECHO]) < i)
    end = next(again, len(text))
    return text[: (text + " ").index(" ", end)].rstrip()
