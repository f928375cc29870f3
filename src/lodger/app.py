"""The one place that wires things together. Each part is built, and imported, on first use."""

from __future__ import annotations

import time
from functools import cached_property
from typing import TYPE_CHECKING, Self

from lodger.config import Settings
from lodger.core.errors import UsageError
from lodger.core.model import Model, Request
from lodger.core.ports import Clock
from lodger.core.secrets import Redactor
from lodger.store.store import Store

if TYPE_CHECKING:
    from lodger.agent.setup import Agent
    from lodger.service.machinery import Machinery
    from lodger.service.service import Service
    from lodger.tools.catalogue import ToolCatalogue


class App:
    def __init__(self, settings: Settings, clock: Clock = time.time, recover: bool = True) -> None:
        self.settings, self.clock, self._recover = settings, clock, recover
        self.redact = Redactor(settings.secrets)
        self._models: dict[str, Model] = {}

    @cached_property
    def store(self) -> Store:
        return Store(self.settings, self.redact, self.clock)

    @property
    def model(self) -> Model:
        return self.model_named("")

    def model_named(self, name: str) -> Model:
        from lodger.providers.factory import build_model

        name = name or self.settings.model
        if not name:
            raise UsageError("No model is set. Run `lodger setup`, or set LODGER_MODEL.")
        if name not in self._models:
            self._models[name] = build_model(self.settings, name, self.store.state, self.redact)
        return self._models[name]

    @cached_property
    def catalogue(self) -> ToolCatalogue:
        from lodger.tools.catalogue import ToolCatalogue

        return ToolCatalogue(self.settings, self.redact, extra=())

    @cached_property
    def agent(self) -> Agent:
        from lodger.agent.setup import Agent

        return Agent(
            self.settings,
            self.model_named,
            self.catalogue,
            self.redact,
            self.clock,
            closed=self.catalogue.closed,
            recover=self._recover,
        )

    @cached_property
    def service(self) -> Service:
        from lodger.service.service import Service

        return Service(self.store, self.agent, self.machinery.queue, self.machinery.bus)

    @cached_property
    def machinery(self) -> Machinery:
        from lodger.service.machinery import machinery_for

        return machinery_for(self.store, self.settings)

    async def prefix(self) -> Request:
        """What every conversation's requests begin with."""
        from lodger.agent.prompt import base_request

        return base_request(self.agent, await self.catalogue.offer(()))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        built = vars(self)
        if "machinery" in built:
            await self.machinery.queue.aclose()
        if "catalogue" in built:
            await self.catalogue.aclose()
        for model in self._models.values():
            await model.aclose()
        if "store" in built:
            self.store.close()
