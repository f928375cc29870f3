"""Turns to a second model when the first fails, and leaves the first alone for a while."""

import time
from collections.abc import AsyncGenerator

from lodger.core.errors import ModelError
from lodger.core.events import Recovered, Retract, Text
from lodger.core.model import Model, ModelEvent, ModelInfo, Request
from lodger.core.ports import Clock, State
from lodger.providers.layer import Layer, events_of

COOL_DOWN_SECONDS = 60
MAX_COOL_DOWN_SECONDS = 3600


class WithFallback(Layer):
    def __init__(self, main: Model, spare: Model, state: State, clock: Clock = time.time) -> None:
        super().__init__(main)
        self._spare = spare
        self._state = state
        self._clock = clock
        self._key = f"cool_down:{main.name}"
        self._resting_until: float | None = None

    @property
    def has_fallback(self) -> bool:
        return True

    async def info(self) -> ModelInfo:
        return await (self._spare if self._resting() else self.inner).info()

    async def stream(self, request: Request) -> AsyncGenerator[ModelEvent]:
        models = [self._spare, self.inner] if self._resting() else [self.inner, self._spare]
        errors: list[ModelError] = []
        spoke = False
        for model in [self._spare] if request.use_fallback else models:
            if spoke:
                yield Retract()
            if model is self._spare and not request.use_fallback:
                yield Recovered("fallback_model")
            try:
                async with events_of(model, request) as events:
                    async for event in events:
                        spoke |= isinstance(event, Text)
                        yield event
            except ModelError as error:
                if error.fault == "overflow":  # a shorter request cures it
                    raise
                errors.append(error)
                if model is self.inner and error.fault != "refused":  # that is about one request
                    self._rest(error)
            else:
                if model is self.inner and errors:
                    self._rest(None)
                return
        messages = (str(e).replace(", or set LODGER_FALLBACK_MODEL", "") for e in errors)
        raise ModelError(errors[0].fault, " Then: ".join(messages), errors[0].retry_after)

    async def aclose(self) -> None:
        await self.inner.aclose()
        await self._spare.aclose()

    def _resting(self) -> bool:
        if self._resting_until is None:
            self._resting_until = float(self._state.get(self._key) or 0)
        return 0 < self._resting_until - self._clock() <= MAX_COOL_DOWN_SECONDS

    def _rest(self, error: ModelError | None) -> None:
        seconds = max(COOL_DOWN_SECONDS, error.retry_after or 0) if error else 0
        self._resting_until = self._clock() + min(seconds, MAX_COOL_DOWN_SECONDS)
        # A wrong key or name is not stored: once corrected, it should work at once.
        if error is None or error.fault in ("busy", "unreachable"):
            self._state.set(self._key, str(self._resting_until))


def main_model(model: Model) -> Model:
    """The model without its fallback, for requests that are about that one model."""
    return model.inner if isinstance(model, WithFallback) else model
