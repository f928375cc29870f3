"""Sends a request again when the server was busy or broke off. No tool runs in between."""

import asyncio
import itertools
import random
from collections.abc import AsyncGenerator

from lodger.core.events import Recovered, Retract, Stage, Text
from lodger.core.model import Model, ModelEvent, Request
from lodger.core.waits import waiting
from lodger.providers.faults import LOADING_ATTEMPTS, WireError
from lodger.providers.layer import Layer, events_of

FIRST_PAUSE_SECONDS = 0.25
MAX_WAIT_SECONDS = 60  # over all the attempts of one request
# With a fallback at hand, waiting long for this model only keeps the user waiting.
HASTY_ATTEMPTS = 3
HASTY_WAIT_SECONDS = 5


class Retrying(Layer):
    def __init__(self, inner: Model, hasty: bool = False) -> None:
        super().__init__(inner)
        self._hasty = hasty

    async def stream(self, request: Request) -> AsyncGenerator[ModelEvent]:
        patience: float = HASTY_WAIT_SECONDS if self._hasty else MAX_WAIT_SECONDS
        for attempt in itertools.count(1):
            spoke = False
            try:
                async with events_of(self.inner, request) as events:
                    async for event in events:
                        spoke |= isinstance(event, Text)
                        yield event
                return
            except WireError as error:
                pause = error.retry_after
                if pause is None:
                    pause = FIRST_PAUSE_SECONDS * 2 ** (attempt - 1) * random.uniform(1, 1.5)
                attempts = min(error.attempts, HASTY_ATTEMPTS) if self._hasty else error.attempts
                if attempt >= attempts or pause > patience:
                    raise
                is_loading = error.attempts == LOADING_ATTEMPTS
            if spoke:
                yield Retract()
            yield Recovered("transport_retry")
            patience -= pause
            with waiting(_loading if is_loading else _working):
                await asyncio.sleep(pause)


def _loading() -> tuple[Stage, None]:
    return "loading", None


def _working() -> tuple[Stage, None]:
    return "working", None
