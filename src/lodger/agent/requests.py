"""A turn's requests to the model. Each is archived and counted, whatever it is for."""

from collections.abc import Callable

from msgspec import structs

from lodger.agent.screen import TurnScreen
from lodger.agent.setup import Agent
from lodger.agent.step import take_any_step
from lodger.agent.transcript import Transcript
from lodger.core.errors import ToolError
from lodger.core.events import Emit, Retract
from lodger.core.messages import UserMessage
from lodger.core.model import Model, Request
from lodger.core.moves import Repertoire
from lodger.core.step import Decision, StepRules


class Requests:
    def __init__(
        self,
        agent: Agent,
        model: Model,
        transcript: Transcript,
        screen: TurnScreen,
        repertoire: Callable[[], Repertoire],
    ) -> None:
        self._agent, self._model, self._repertoire = agent, model, repertoire
        self._transcript, self._screen = transcript, screen

    async def step(self, request: Request, rules: StepRules) -> Decision:
        self._screen(Retract())
        return await self._send(request, rules, self._screen)

    async def notes(self, request: Request) -> str | None:
        """A summary or a checkpoint; None if the model wrote none."""
        request = structs.replace(request, tool_choice="none")
        rules = StepRules(turn_start=len(request.messages) - 1)
        decision = await self._send(request, rules, self._screen.aside)
        return decision.message.text if decision.status == "ok" else None

    async def skill(
        self, base: Request, instructions: str, text: str, before: Callable[[], Request | None]
    ) -> str:
        """A prompt skill's output. `before` gives the conversation before this turn, if it fits."""
        info, is_plain = await self._model.info(), self._agent.settings.reply_format == "text"
        if is_plain and info.local and not info.tools and (earlier := before()):
            # A prompt of its own would push the conversation out of the server's one cache slot.
            ask = UserMessage(f"{text}\n\n{instructions}", origin="lodger")
            request = structs.replace(earlier.followed_by(ask), tool_choice="none")
        else:
            alone = {"messages": (UserMessage(text),), "tools": (), "skills": ()}
            request = structs.replace(base, system=instructions, **alone)
        decision = await self.step(request, StepRules(turn_start=len(request.messages) - 1))
        if decision.status != "ok":
            self._screen(Retract())
            raise ToolError(decision.message.text)
        return decision.message.text

    async def _send(self, request: Request, rules: StepRules, emit: Emit) -> Decision:
        decision = await take_any_step(
            self._agent, self._model, request, rules, self._repertoire, emit
        )
        state = self._transcript.state
        for log in (*decision.asides, decision.log):
            if log.exchanges:
                self._transcript.add_step(log)
        state.usage += decision.usage
        state.model = decision.model or state.model or self._model.name
        return decision
