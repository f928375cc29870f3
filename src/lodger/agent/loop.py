"""The agent loop. Its only state is the transcript, so a resumed turn is just a turn."""

from dataclasses import replace

from msgspec import structs

from lodger.agent import checkpoint
from lodger.agent.context import Context
from lodger.agent.mentions import named_files
from lodger.agent.narrator import Narrator
from lodger.agent.prompt import base_request, system_prompt, user_message
from lodger.agent.report import Ending, build_record, ending_of, history_text
from lodger.agent.requests import Requests
from lodger.agent.screen import TurnScreen
from lodger.agent.setup import Agent, Host
from lodger.agent.slash import parse_slash, skill_named
from lodger.agent.toolbox import Toolbox
from lodger.agent.transcript import Transcript
from lodger.core.errors import ToolError, UsageError
from lodger.core.events import Progress, Recovered, Retract
from lodger.core.grants import Grants
from lodger.core.journal import Journal
from lodger.core.messages import AssistantMessage, CallOrigin, ToolCall, UserMessage
from lodger.core.model import DISPATCH, Request
from lodger.core.moves import Repertoire
from lodger.core.record import Status, TurnRecord, headline
from lodger.core.step import Decision, StepRules
from lodger.core.tokens import request_tokens, text_tokens
from lodger.core.tools import Offer, ToolContext, ToolOutput
from lodger.core.turn import BRIEFING, Turn

MAX_SUBAGENTS = 4
OVERFLOW_RETRIES = 4
GUIDED_SHARE = 0.8  # of the context; the rest is for worked examples


class Run:
    """One turn, from its last saved step to its record."""

    _requests: Requests
    _context: Context
    _offered: Offer
    _guided: bool
    _system: str

    def __init__(
        self, agent: Agent, turn: Turn, journal: Journal, host: Host, model: str = ""
    ) -> None:
        self._agent, self._turn, self._model_name = agent, turn, model
        self._transcript = Transcript(journal)
        self._state = self._transcript.state
        self._narrator = Narrator(host.emit)
        self._screen = TurnScreen(self._narrator, self._state.recoveries)
        self._host = replace(host, emit=self._screen)
        self._toolbox = Toolbox(agent, self._host, self._transcript)

    async def execute(self) -> TurnRecord:
        with self._narrator.narrating():
            return await self._execute()

    async def _execute(self) -> TurnRecord:
        try:
            model = self._agent.model(self._model_name)
        except UsageError as error:
            return self.abort("model_error", str(error))
        transcript, info = self._transcript, await model.info()
        self._guided, self._context_size = not info.tools, info.context
        self._system = system_prompt(self._agent)
        size = int(info.context * GUIDED_SHARE) if self._guided else info.context
        self._requests = Requests(self._agent, model, transcript, self._screen, self._repertoire)
        self._context = Context(transcript, model.name, size, self._requests.notes, self._screen)
        try:
            return self._finish(await self._loop())
        finally:
            # They refer back to this run, which would keep its history in memory long after.
            del self._requests, self._context

    async def _loop(self) -> Ending:
        transcript, state = self._transcript, self._state
        offer = await self._offer()
        if not transcript.this_turn:
            await self._begin(offer)
        while True:
            if transcript.open_calls():
                await self._toolbox.run(offer, self._tool_context(offer))
                offer = await self._offer()  # a call may have found or written a tool
            results = transcript.last_results()
            if results and all(result.final for result in results):
                return Ending("ok", "\n\n".join(result.text for result in results))
            base = self._base(offer)
            steps_spent = state.iteration >= self._agent.settings.max_steps * (state.handoffs + 1)
            if steps_spent and (ending := await self._hand_on(base)):
                return ending
            if results:
                await self._take_in_waiting_messages(base)
            decision = await self._step(base)
            state.iteration += 1
            if not (message := decision.message).calls:
                return ending_of(decision, self._turn, transcript)
            self._screen(Retract())
            transcript.add(self._as_stored(message))
            transcript.save()

    def abort(self, status: Status = "aborted", reason: str = "Stopped.") -> TurnRecord:
        """End the turn now, keeping what was done and what was shown."""
        self._toolbox.abandon()
        if not self._transcript.this_turn and self._turn.submission.text.strip():
            submission = self._turn.submission
            self._transcript.add(UserMessage(submission.text, parts=submission.parts))
        return self._finish(Ending(status, f"{self._screen.shown.rstrip()}\n\n{reason}".strip()))

    def record(self, ending: Ending) -> TurnRecord:
        return build_record(self._agent, self._turn, self._transcript, ending)

    async def _begin(self, offer: Offer) -> None:
        """Saved with the first step: until then the stored turn holds all that a resume needs."""
        await self._hear(self._turn, self._base(offer))
        name, args = parse_slash(self._turn.submission.text) or ("", "")
        origin: CallOrigin = "typed" if self._turn.options.firing is None else "scheduled"
        if self._turn.options.briefing:
            self._transcript.add(AssistantMessage(calls=(ToolCall("", BRIEFING, {}, origin),)))
        elif skill := skill_named(name, offer.skills):
            call = ToolCall("", DISPATCH, {"name": skill.name, "args": args}, origin)
            self._transcript.add(AssistantMessage(calls=(call,)))

    async def _hear(self, turn: Turn, base: Request) -> None:
        room = self._context.room_for_user(base, turn.submission.text)
        if len(turn.submission.text) > room:
            self._screen(Recovered("message_cut"))
        view = self._context.view()
        self._transcript.add(await user_message(self._agent, turn, view, room, self._guided))
        self._transcript.tainted |= bool(turn.submission.uploads)

    def _as_stored(self, message: AssistantMessage) -> AssistantMessage:
        """A secret that was spelt in escapes shows only now that the arguments are read."""
        is_job, calls = self._turn.options.firing is not None, []
        for call in message.calls:
            origin: CallOrigin = "scheduled" if is_job and call.origin == "native" else call.origin
            calls.append(ToolCall(call.id, call.name, self._agent.redact.within(call.args), origin))
        return structs.replace(message, calls=tuple(calls))

    async def _take_in_waiting_messages(self, base: Request) -> None:
        """A message with other authority, or for a skill, keeps a turn of its own."""
        for turn in self._transcript.waiting():
            same = (
                structs.replace(turn.options, stream=self._turn.options.stream)
                == self._turn.options
            )
            if not same or parse_slash(turn.submission.text):
                return
            await self._hear(turn, base)
            self._transcript.join(turn)
            self._transcript.save()

    async def _step(self, base: Request) -> Decision:
        options = self._turn.options
        envelope = self._agent.settings.reply_format == "envelope" and options.schema is None
        for retries_left in reversed(range(OVERFLOW_RETRIES + 1)):
            request = await self._context.fitted(base)
            rules = StepRules(
                turn_start=self._context.turn_start,
                envelope=envelope,
                schema=options.schema,
                recover=self._agent.recover,
                quoted=self._context.quoted(),
                files=named_files(self._agent.settings.workspace, self._turn.submission.text),
            )
            decision = await self._requests.step(request, rules)
            if not (decision.overflow and retries_left and self._context.overflowed(request, base)):
                break
        if decision.log.exchanges:
            self._context.learn(decision.log.exchanges[0])
        return decision

    async def _hand_on(self, base: Request) -> Ending | None:
        """Write a checkpoint, and go on from it unless the task needs its owner."""
        state, settings = self._state, self._agent.settings
        request = await self._context.fitted(base)
        notes = await self._requests.notes(
            request.followed_by(UserMessage(checkpoint.WRAP_UP, origin="lodger"))
        )
        notes = notes or checkpoint.written_by_code(self._transcript)
        handoffs = 0 if self._turn.options.subagent else settings.max_handoffs
        if why := checkpoint.reason_to_stop(self._transcript, settings.max_steps, handoffs):
            return Ending("intervention_required", f"{why}\n\n{notes}\n\n{checkpoint.NEEDED}")
        self._transcript.add(
            UserMessage(checkpoint.CARRY_ON.format(checkpoint=notes), origin="lodger")
        )
        state.handoffs += 1
        state.run_start = self._transcript.end
        self._transcript.checkpoint(self.record(Ending("checkpoint_reached", notes)))
        remark = f"Checkpoint {state.handoffs} of {handoffs}, carrying on. {headline(notes, 300)}"
        self._screen(Progress(self._agent.redact(remark)))
        return None

    def _finish(self, ending: Ending) -> TurnRecord:
        record = self.record(ending)
        if self._transcript.this_turn:
            self._transcript.add(AssistantMessage(history_text(ending), guidance=ending.guidance))
        self._screen.settle(record.response)
        self._transcript.finish(record)
        return record

    async def _complete(self, instructions: str, text: str) -> str:
        context, base = self._context, self._base(self._offered)

        def earlier() -> Request | None:
            request = base.followed_by(*context.view()[: context.turn_start])
            fits = request_tokens(request) + text_tokens(instructions + text) < context.budget
            return request if fits else None

        return await self._requests.skill(base, instructions, text, earlier)

    async def _delegate(self, task: str) -> ToolOutput:
        if self._host.delegate is None or self._state.subagents >= MAX_SUBAGENTS:
            raise ToolError("No more side tasks can start in this turn. Do the work yourself.")
        self._state.subagents += 1
        return await self._host.delegate(
            task, self._transcript.tainted, self._transcript.owner_text()
        )

    async def _offer(self) -> Offer:
        offer = await self._agent.catalogue.offer(
            tuple(self._transcript.since(self._transcript.window.first)), self._context_size
        )
        self._offered = offer.within(self._turn.options)
        return self._offered

    def _repertoire(self) -> Repertoire:
        offer = replace(self._offered, grants=Grants(frozenset(self._host.rules())))
        return self._agent.repertoire(offer, self._turn.submission.uploads)

    def _base(self, offer: Offer) -> Request:
        options = self._turn.options
        request = base_request(self._agent, offer, self._system)
        return structs.replace(request, stream=options.stream, background=options.background)

    def _tool_context(self, offer: Offer) -> ToolContext:
        workspace, tainted = self._agent.settings.workspace, self._transcript.tainted
        names, room = frozenset(offer.tools), self._context.room(self._base(offer))
        return ToolContext(
            self._turn, workspace, tainted, room, names, self._complete, self._delegate
        )
