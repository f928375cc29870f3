"""The one path to a tool: validate, judge, ask, run, cut to fit, save.

Native, salvaged, rescued, scheduled and MCP calls all come through here.
"""

import asyncio
import difflib
import logging
from collections.abc import Awaitable
from dataclasses import dataclass, replace

from msgspec import structs

from lodger.agent.overflow import fit
from lodger.agent.policy import Situation, Verdict, decide
from lodger.agent.quotations import is_quoted
from lodger.agent.setup import Agent, Consent, ConsentRequest, Host
from lodger.agent.transcript import Transcript
from lodger.core.changes import Change
from lodger.core.errors import LodgerError, StorageError, ToolError
from lodger.core.events import Called, Calling
from lodger.core.grants import Grants
from lodger.core.messages import CallStatus, ToolCall, ToolResult
from lodger.core.text import storable
from lodger.core.tools import HARMLESS, Action, Offer, ToolContext, ToolOutput
from lodger.core.turn import Turn

log = logging.getLogger("lodger")

PARALLEL_READS = 8
POINTER_CHARS = 300  # a tool that pages by itself may run over by its own note
REFUSALS: dict[Consent, str] = {
    "denied": "The owner said no, so this did not run. Do not try it another way.",
    "expired": "The owner did not answer in time, so this did not run. Tell them what you needed.",
    "nobody": "This needs the owner's approval and nobody is here to give it, so it did not run.",
}
UNKNOWN = (
    "This was interrupted while it ran, so its outcome is unknown. Do not run it again. "
    "Check what it did, if you can, and tell the user."
)


@dataclass(frozen=True)
class PlannedCall:
    turn: Turn
    call: ToolCall
    action: Action
    quoted: bool


class Toolbox:
    def __init__(self, agent: Agent, host: Host, transcript: Transcript) -> None:
        self._agent, self._host, self._transcript = agent, host, transcript
        self._changes: list[Change] = []  # of the call that is acting

    async def run(self, offer: Offer, context: ToolContext) -> None:
        """Answer every open call: neighbouring reads side by side, all else alone and in order."""
        calls = self._transcript.open_calls()
        room = context.room // min(len(calls), 4)
        context = replace(context, room=room)
        reads: list[PlannedCall] = []
        for call in calls:
            plan = self._plan(call, offer, context)
            if reads and (len(reads) == PARALLEL_READS or not self._is_free_read(plan)):
                await self._read_together(reads, room)
                reads = []
                plan = self._plan(call, offer, context)  # the reads may have brought taint
            self._host.emit(Calling(call))
            if isinstance(plan, ToolResult):
                if plan.status == "unknown":
                    self._changes += await self._agent.recorder().interrupted(context.turn, call)
                self._keep(plan)
            elif self._is_free_read(plan):
                reads.append(plan)
            else:
                self._keep(await self._act(plan, room))
        await self._read_together(reads, room)

    def abandon(self) -> None:
        """Close the calls of a stopped turn, so that the conversation stays valid to send."""
        for call in self._transcript.open_calls():
            began = call.id == self._transcript.state.started
            text = (
                "Stopped while it ran; it may be partly done."
                if began
                else "Stopped before it ran."
            )
            result = self._with_changes(ToolResult(call.id, call.name, text, "aborted", acts=began))
            self._transcript.add(result)
            self._host.emit(Called(result))

    def _plan(self, call: ToolCall, offer: Offer, context: ToolContext) -> PlannedCall | ToolResult:
        """The action to take, or the result of a call that goes no further."""
        # A side task has marks of its own, and resumes from them.
        if call.id == self._transcript.state.started and call.name != "spawn_subagent":
            return structs.replace(self._result(call, UNKNOWN, "unknown"), acts=True)
        for earlier, result in self._transcript.outcomes():
            if result.status == "unknown" and (earlier.name, earlier.args) == (
                call.name,
                call.args,
            ):
                return self._result(call, f"Not repeated. {UNKNOWN}", "denied")
        tool = offer.tools.get(call.name)
        if tool is None:
            close = difflib.get_close_matches(call.name, offer.tools, 1)
            names = ", ".join(spec.name for spec in offer.listed) or "none"
            fix = f"Did you mean {close[0]}?" if close else f"The tools are: {names}."
            return self._result(call, f"There is no tool named {call.name[:80]}. {fix}", "error")
        context = replace(
            context,
            tainted=self._transcript.tainted,
            careful=call.origin == "guided",
            grants=Grants(frozenset(self._host.rules())),
        )
        try:
            action = tool.prepare(call.args, context)
        except Exception as error:
            return self._failure(call, error)
        return PlannedCall(context.turn, call, action, is_quoted(call, self._transcript, offer))

    def _is_free_read(self, plan: PlannedCall | ToolResult) -> bool:
        if isinstance(plan, ToolResult):
            return False
        return plan.action.read_only and self._judge(plan).action == "allow"

    def _judge(self, plan: PlannedCall) -> Verdict:
        settings = self._agent.settings
        said = (
            self._transcript.owner_text()
            if self._host.owner_text is None
            else self._host.owner_text
        )
        situation = replace(
            Situation.of(settings, self._agent.closed),
            automatic=settings.approvals != "ask",
            never_ask=settings.approvals == "yes",
            tainted=self._transcript.tainted and not plan.action.dictated,
            rules=frozenset(self._host.rules()),
            named_text="\n".join([said, *settings.fetch_allow]),
            origin=plan.call.origin,
            quoted=plan.quoted,
        )
        return decide(plan.action.effects, situation, plan.action.wider)

    async def _read_together(self, reads: list[PlannedCall], room: int) -> None:
        running: list[Awaitable[ToolResult]] = [self._perform(read, room) for read in reads]
        for result in await asyncio.gather(*running):
            self._keep(result)

    async def _act(self, plan: PlannedCall, room: int) -> ToolResult:
        if look := self._look(plan):
            return await self._perform(look, room)
        result = await self._with_consent(plan, room)
        return structs.replace(result, acts=result.acts or not plan.action.read_only)

    def _look(self, plan: PlannedCall) -> PlannedCall | None:
        """The harmless run that may spare the owner a question."""
        action = plan.action
        if action.look is None or plan.turn.options.approvals == "grant":
            return None
        look = replace(plan, action=Action(action.summary, HARMLESS, action.look, action.untrusted))
        return look if self._judge(plan).action == "ask" and self._is_free_read(look) else None

    async def _with_consent(self, plan: PlannedCall, room: int) -> ToolResult:
        call, action, verdict = plan.call, plan.action, self._judge(plan)
        if verdict.action == "deny":
            return self._result(call, f"Refused: {verdict.reason}", "denied")
        if verdict.action == "ask":
            summary = self._agent.redact(storable(action.summary))
            question = ConsentRequest(call, summary, verdict.reason, verdict.rules, verdict.wider)
            consent = await self._host.ask(question)
            if consent != "granted":
                return self._result(call, REFUSALS[consent], "denied")
        if not action.read_only:
            # Saved first: after a crash, this mark is what keeps the effect from happening twice.
            self._mark_started(call.id)
        return await self._perform(plan, room)

    def _mark_started(self, call_id: str) -> None:
        self._transcript.state.started = call_id
        self._transcript.save()

    async def _perform(self, plan: PlannedCall, room: int) -> ToolResult:
        call, action = plan.call, plan.action
        try:
            output = await self._run(plan)
        except Exception as error:
            return structs.replace(self._failure(call, error), untrusted=action.untrusted)
        if output.follow_up:
            self._mark_started("")  # nothing has changed, so a restart may take up the question
            return await self._act(replace(plan, action=output.follow_up), room)
        untrusted = action.untrusted or output.untrusted
        text = self._agent.redact(storable(output.text))
        if not text.strip():
            text = "(No output.)"
        final = output.final and not output.failed
        if not final and len(text) > room + POINTER_CHARS:
            text = fit(text, room, self._agent.settings.workspace, untrusted)
        status: CallStatus = "unknown" if output.unknown else "error" if output.failed else "ok"
        flags = untrusted, final, output.files, output.relayed, output.orders
        return ToolResult(call.id, call.name, text, status, *flags)

    async def _run(self, plan: PlannedCall) -> ToolOutput:
        if plan.action.read_only:
            return await plan.action.run()
        recorder = self._agent.recorder()
        async with recorder.watching(plan.turn, plan.call, plan.action, self._changes):
            return await plan.action.run()

    def _with_changes(self, result: ToolResult) -> ToolResult:
        changes, self._changes = tuple(self._changes), []
        return structs.replace(result, changes=changes)

    def _failure(self, call: ToolCall, error: Exception) -> ToolResult:
        if isinstance(error, StorageError):
            raise error
        if isinstance(error, ToolError | LodgerError):
            return self._result(call, str(error), "error")
        log.info("The tool %s failed", call.name, exc_info=error)
        return self._result(call, f"{call.name} failed: {type(error).__name__}: {error}", "error")

    def _result(self, call: ToolCall, text: str, status: CallStatus) -> ToolResult:
        return ToolResult(call.id, call.name, self._agent.redact(storable(text))[:2000], status)

    def _keep(self, result: ToolResult) -> None:
        result = self._with_changes(result)
        self._transcript.add(result)
        self._transcript.save()
        self._host.emit(Called(result))
