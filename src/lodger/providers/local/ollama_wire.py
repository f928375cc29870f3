"""Ollama's wire, to the managed server, which it starts again if it has died."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

from msgspec import structs

from lodger.config import Settings, cache_folder
from lodger.core.errors import LodgerError
from lodger.core.messages import Json
from lodger.core.model import ModelEvent, ModelInfo, Request
from lodger.core.ports import State
from lodger.core.secrets import Redactor
from lodger.providers.endpoint import Endpoint
from lodger.providers.faults import WireError
from lodger.providers.local.names import ollama_tag
from lodger.providers.local.runtime import Runtime
from lodger.providers.ollama import OllamaWire
from lodger.providers.wire import ServerOffer


class ManagedOllamaWire(OllamaWire):
    def __init__(
        self, endpoint: Endpoint, settings: Settings, state: State, redact: Redactor
    ) -> None:
        super().__init__(endpoint, settings, state, redact)
        self._tag = ollama_tag(cache_folder(settings.env), endpoint.model)
        self._doubted = False  # the last request found nobody listening

    async def describe(self) -> ModelInfo:
        await self._revive()
        return await super().describe()

    async def catalogue(self) -> ServerOffer:
        await self._revive()
        return await super().catalogue()

    async def loaded(self) -> Json | None:
        await self._revive()
        return await super().loaded()

    async def stream(self, request: Request) -> AsyncGenerator[ModelEvent]:
        await self._revive()
        try:
            async with aclosing(super().stream(request)) as events:
                async for event in events:
                    yield event
        except WireError as error:
            self._doubted = error.fault == "unreachable"
            if error.fault == "not_found":
                raise self._missing() from None
            raise

    async def _revive(self) -> None:
        runtime = Runtime(self.settings.env)
        tag = self._tag or runtime.default_model()
        if not tag:
            raise self._missing()
        url = None if self._doubted else runtime.url()
        try:
            url = url or await asyncio.to_thread(runtime.start)
        except LodgerError as error:
            raise WireError("unreachable", str(error)) from None
        runtime.process.trim_log()
        self._doubted = False
        self.client.endpoint = structs.replace(self.endpoint, url=url, model=tag)

    def _missing(self) -> WireError:
        fix = f"Run `LODGER_MODEL={self.name} lodger ask hello` once, which fetches it."
        return WireError("not_found", f"{self.name} is not downloaded. {fix}")
