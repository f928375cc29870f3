"""The base of a model that wraps another to add one behaviour."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import cast

from lodger.core.model import Model, ModelEvent, ModelInfo, Request


class Layer:
    def __init__(self, inner: Model) -> None:
        self.inner = inner

    @property
    def name(self) -> str:
        return self.inner.name

    @property
    def has_fallback(self) -> bool:
        return self.inner.has_fallback

    async def info(self) -> ModelInfo:
        return await self.inner.info()

    def stream(self, request: Request) -> AsyncIterator[ModelEvent]:
        return self.inner.stream(request)

    async def aclose(self) -> None:
        await self.inner.aclose()


def events_of(model: Model, request: Request) -> aclosing[AsyncGenerator[ModelEvent]]:
    """A stream that hangs up and frees its slot as soon as the reader leaves."""
    return aclosing(cast(AsyncGenerator[ModelEvent], model.stream(request)))
