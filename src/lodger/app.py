"""The one place that wires things together. Each part is built, and imported, on first use."""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from lodger.config import Settings
from lodger.core.errors import UsageError
from lodger.core.model import Model, Request
from lodger.core.moves import Repertoire
from lodger.core.ports import Clock
from lodger.core.secrets import Redactor
from lodger.store.store import Store

if TYPE_CHECKING:
    from lodger.agent.setup import Agent
    from lodger.core.record import TurnRecord
    from lodger.core.tools import Offer
    from lodger.core.turn import Turn
    from lodger.guided.guide import Guide
    from lodger.household.household import Household
    from lodger.meaning.meaning import Meaning
    from lodger.providers.monitor import ModelMonitor
    from lodger.schedules.destinations import Destinations
    from lodger.schedules.planner import Planner
    from lodger.service.hooks import Webhooks
    from lodger.service.machinery import Machinery
    from lodger.service.scheduler import Scheduler
    from lodger.service.service import Service
    from lodger.tools.catalogue import ToolCatalogue
    from lodger.tools.recall import Recall
    from lodger.tools.search.index import FileIndex
    from lodger.tools.watching.looker import Looker
    from lodger.tools.watching.watches import Watches
    from lodger.undo.recorder import CallRecorder


class App:
    """One person's lodger. A member's shares only models, search engine and redactor."""

    def __init__(
        self,
        settings: Settings,
        clock: Clock = time.time,
        recover: bool = True,
        owner: App | None = None,
    ) -> None:
        self.settings, self.clock, self._recover, self._owner = settings, clock, recover, owner
        self.redact: Redactor = owner.redact if owner else Redactor(settings.secrets)
        self._models: dict[str, Model] = {}

    def for_member(self, settings: Settings) -> App:
        self.redact.add(*settings.secrets)
        return App(settings, self.clock, self._recover, owner=self)

    @cached_property
    def household(self) -> Household:
        from lodger.household.household import Household

        return self._owner.household if self._owner else Household(self)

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
        if self._owner:
            if name not in (allowed := (self.settings.model, *self.settings.fallback_models)):
                raise UsageError(f"A member can use only these models: {', '.join(allowed)}.")
            return self._owner.model_named(name)
        if name not in self._models:
            self._models[name] = build_model(self.settings, name, self.store.state, self.redact)
        return self._models[name]

    @cached_property
    def monitor(self) -> ModelMonitor:
        from lodger.providers.monitor import ModelMonitor

        return self._owner.monitor if self._owner else ModelMonitor(self.settings, self.redact)

    @cached_property
    def meaning(self) -> Meaning:
        from lodger.meaning.meaning import Meaning

        return self._owner.meaning if self._owner else Meaning(self.settings)

    @cached_property
    def recall(self) -> Recall:
        from lodger.tools.recall import Recall

        return Recall(self.store, self.meaning)

    @cached_property
    def index(self) -> FileIndex:
        from lodger.tools.search.index import FileIndex

        return FileIndex(self.settings, self.meaning)

    @cached_property
    def guide(self) -> Guide:
        from lodger.agent.step import take_step
        from lodger.guided.guide import Guide

        return Guide(self.meaning, take_step)

    def repertoire(self, offer: Offer, uploads: Sequence[str] = ()) -> Repertoire:
        from lodger.household.discretion import Discretion
        from lodger.tools.teaching.glance import Surroundings
        from lodger.tools.teaching.repertoire import lessons, moves_for

        around = Surroundings(self.index, self.planner, self.recall, self.meaning, self.redact)
        look = partial(around.glance, offer, uploads)
        glance = Discretion(self.planner, look, offer.room, uploads).glance
        return Repertoire(
            moves_for(offer), lessons(), glance, taught=moves_for(offer.whole or offer)
        )

    @cached_property
    def catalogue(self) -> ToolCatalogue:
        from lodger.service.sent_copies import keep_handed_over
        from lodger.tools.briefing.choice import is_set_up
        from lodger.tools.briefing.tool import briefing_tool
        from lodger.tools.calculate import calculate_tool
        from lodger.tools.calendar.tool import calendar_tools
        from lodger.tools.catalogue import ToolCatalogue
        from lodger.tools.mail.tool import mail_tools
        from lodger.tools.memory import Memory
        from lodger.tools.paths import Paths
        from lodger.tools.schedule import Scheduling
        from lodger.tools.search.tool import search_tool
        from lodger.tools.web.engines import configured_engine
        from lodger.tools.web.tools import web_tools

        engine = configured_engine(self.household.owner.settings)
        scheduling = Scheduling(
            self.planner, lambda number: self.scheduler.run_now(number), lambda: self.watches
        )
        extra = (
            *(search_tool(self.index), calculate_tool(Paths(self.settings))),
            *(
                *web_tools(self.settings, engine),
                Memory(self.store, self.recall).tool,
                scheduling.tool,
            ),
            *(*mail_tools(self.settings, self.clock), *calendar_tools(self.settings, self.clock)),
        )
        briefing, for_others = briefing_tool(self.planner), partial(self.household.tools_for, self)
        listed, unlisted = ([briefing], []) if is_set_up(self.settings) else ([], [briefing])
        keep = partial(keep_handed_over, self.store)
        return ToolCatalogue(
            self.settings, self.redact, (*extra, *listed), unlisted, for_others, keep
        )

    @cached_property
    def recorder(self) -> CallRecorder:
        from lodger.undo.recorder import CallRecorder

        return CallRecorder(self.store, self.settings, self.redact)

    @cached_property
    def agent(self) -> Agent:
        from lodger.agent.mentions import WorkspaceNote
        from lodger.agent.setup import Agent
        from lodger.tools.notes import TurnNotes
        from lodger.undo.note import undo_note

        notes = TurnNotes(self.store, self.recall)
        return Agent(
            self.settings,
            self.model_named,
            self.catalogue,
            self.redact,
            self.clock,
            lambda: self.guide,
            self.repertoire,
            lambda: self.recorder,
            notes=(notes.scheduled, partial(undo_note, self.store.history)),
            native_notes=(WorkspaceNote(self.settings), notes.recalled),
            closed=self.catalogue.closed,
            recover=self._recover,
        )

    @cached_property
    def service(self) -> Service:
        from lodger.service.service import Service

        queue, bus = self.machinery.queue, self.machinery.bus
        service = Service(
            self.store,
            self.agent,
            queue,
            bus,
            self.destinations,
            lambda: self.household.owner.service,
        )
        service.runner.on_finish.append(self._deliver_if_job)
        return service

    @cached_property
    def destinations(self) -> Destinations:
        from lodger.schedules.destinations import Destinations

        return Destinations(self.settings.notify_addresses, self._direct_routes)

    def _direct_routes(self) -> dict[str, str]:
        from lodger.schedules.direct_chats import direct_routes, owner_accounts

        if self.settings.member is None:
            return direct_routes(owner_accounts(self.settings))
        person = self.household.people.find(self.settings.member.id)
        return direct_routes(person.accounts if person else ())

    @cached_property
    def planner(self) -> Planner:
        from lodger.schedules.planner import DUTY, Planner

        async def tool_names() -> list[str]:
            return list((await self.catalogue.offer(())).tools)

        def is_served() -> bool:
            return self.machinery.duties.is_performed(DUTY)

        return Planner(
            self.store, self.settings, self.redact, tool_names, is_served, self.destinations
        )

    @cached_property
    def scheduler(self) -> Scheduler:
        from lodger.service.firings import FiringDesk
        from lodger.service.scheduler import Scheduler
        from lodger.service.watcher import Watcher

        desk = FiringDesk(self.planner, self.service)
        watcher = Watcher(self.store, desk, lambda: self.looker)
        return Scheduler(self.planner, desk, watcher, self.hooks)

    @cached_property
    def hooks(self) -> Webhooks:
        from lodger.service.hooks import Webhooks

        return Webhooks(self.planner)

    @cached_property
    def looker(self) -> Looker:
        from lodger.agent.policy import Situation, decide
        from lodger.core.tools import Effect
        from lodger.tools.watching.looker import Looker

        settings, catalogue = self.settings, self.catalogue

        async def run_command(command: str) -> str:
            return (await catalogue.shell.action(command, True, {}).run()).text

        def is_closed(path: Path) -> bool:
            verdict = decide([Effect("read", str(path))], Situation.of(settings, catalogue.closed))
            return verdict.action == "deny" or (verdict.action == "ask" and bool(settings.member))

        return Looker(settings, self.redact, run_command, is_closed)

    @cached_property
    def watches(self) -> Watches:
        from lodger.tools.watching.watches import Watches

        return Watches(self.planner, self.looker)

    @cached_property
    def machinery(self) -> Machinery:
        from lodger.service.machinery import machinery_for

        return machinery_for(self.store, self.settings)

    async def prefix(self) -> Request:
        """What every conversation's requests begin with."""
        from lodger.agent.prompt import base_request

        info = await self.model.info()
        offer = await self.catalogue.offer((), info.context)
        request = base_request(self.agent, offer)
        if info.tools:
            return request
        return await self.guide.prefix(self.model, request, self.repertoire(offer))

    def _deliver_if_job(self, turn: Turn, record: TurnRecord) -> None:
        if turn.options.firing is not None:
            self.scheduler.finish(turn, record)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        built = vars(self)
        if "household" in built and self._owner is None:
            await self.household.aclose()
        if "scheduler" in built:
            await self.scheduler.watcher.aclose()
        if "machinery" in built:
            await self.machinery.queue.aclose()
        if "catalogue" in built:
            await self.catalogue.aclose()
        if "monitor" in built and self._owner is None:
            await self.monitor.aclose()
        for model in self._models.values():
            await model.aclose()
        if "store" in built:
            self.store.close()
