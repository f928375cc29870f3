"""Hangs up on a model that has fallen into a loop, which on a CPU would cost minutes."""

import zlib
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import cast

from lodger.core.events import Recovered, Retract, Text
from lodger.core.model import Model, ModelEvent, Reply, Request
from lodger.core.record import Usage

WINDOW = 600  # characters
LOOP_RATIO = 0.16  # prose compresses to about 0.6 of its size, and a table or code to 0.3
_ECHO = 40  # characters that, met twice, show where the loop began


class Leashed:
    """A `Model` whose reply, after a loop, is what it said before."""

    def __init__(self, model: Model) -> None:
        self._model, self.name, self.has_fallback = model, model.name, model.has_fallback
        self.info, self.aclose = model.info, model.aclose

    async def stream(self, request: Request) -> AsyncGenerator[ModelEvent]:
        said = ""
        source = cast(AsyncGenerator[ModelEvent], self._model.stream(request))
        async with aclosing(source) as events:
            async for event in events:
                yield event
                if isinstance(event, Reply):
                    return
                if isinstance(event, Retract):
                    said = ""
                elif isinstance(event, Text):
                    said += event.text
                    if _loops(said):
                        break
        kept = _before_the_loop(said)
        yield Recovered("rambling_cut")
        yield Retract()
        yield Text(kept)
        yield Reply(kept, model=self.name, usage=Usage(requests=1))


def _loops(text: str) -> bool:
    tail = text[-WINDOW:].encode()
    return len(text) >= WINDOW and len(zlib.compress(tail)) < LOOP_RATIO * len(tail)


def _before_the_loop(text: str) -> str:
    start = max(len(text) - 2 * WINDOW, 1)
    again = (i for i in range(start, len(text) - _ECHO) if text.find(text[i : i + _ECHO]) < i)
    end = next(again, len(text))
    return text[: (text + " ").index(" ", end)].rstrip()
