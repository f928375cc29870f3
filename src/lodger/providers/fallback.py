"""Turns to the next model when one fails, and leaves the one that failed alone for a while."""

import time
from collections.abc import AsyncGenerator, Sequence

from lodger.core.errors import ModelError
from lodger.core.events import Recovered, Retract, Text
from lodger.core.model import Model, ModelEvent, ModelInfo, Request
from lodger.core.ports import Clock, State
from lodger.providers.layer import Layer, events_of

COOL_DOWN_SECONDS = 60
MAX_COOL_DOWN_SECONDS = 86400  # a daily limit


class WithFallback(Layer):
    def __init__(
        self, main: Model, spares: Sequence[Model], state: State, clock: Clock = time.time
    ) -> None:
        super().__init__(main)
        self._spares = spares
        self._state = state
        self._clock = clock
        self._resting_until: dict[Model, float] = {}

    @property
    def has_fallback(self) -> bool:
        return True

    async def info(self) -> ModelInfo:
        return await min([self.inner, *self._spares], key=self._is_resting).info()

    async def stream(self, request: Request) -> AsyncGenerator[ModelEvent]:
        """A resting model is still asked, after all the others."""
        models = self._spares if request.use_fallback else [self.inner, *self._spares]
        errors: list[ModelError] = []
        spoke, is_announced = False, request.use_fallback
        for model in sorted(models, key=self._is_resting):
            if spoke:
                yield Retract()
            if model is not self.inner and not is_announced:
                is_announced = True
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
                if error.fault not in ("refused", "no_tools"):  # those are about one request
                    self._rest(model, error)
            else:
                if self._is_resting(model):
                    self._rest(model, None)
                return
        messages = (str(e).replace(", or set LODGER_FALLBACK_MODEL", "") for e in errors)
        raise ModelError(errors[0].fault, " Then: ".join(messages), errors[0].retry_after)

    async def aclose(self) -> None:
        for model in (self.inner, *self._spares):
            await model.aclose()

    def _is_resting(self, model: Model) -> bool:
        if model not in self._resting_until:
            self._resting_until[model] = float(self._state.get(f"cool_down:{model.name}") or 0)
        return 0 < self._resting_until[model] - self._clock() <= MAX_COOL_DOWN_SECONDS

    def _rest(self, model: Model, error: ModelError | None) -> None:
        seconds = max(COOL_DOWN_SECONDS, error.retry_after or 0) if error else 0
        until = self._resting_until[model] = self._clock() + min(seconds, MAX_COOL_DOWN_SECONDS)
        # A wrong key or name is not stored: once corrected, it should work at once.
        if error is None or error.fault in ("busy", "unreachable"):
            self._state.set(f"cool_down:{model.name}", str(until))


def main_model(model: Model) -> Model:
    """The model without its fallbacks, for requests that are about that one model."""
    return model.inner if isinstance(model, WithFallback) else model
