"""The requests of one guided step. All begin alike, so the server reads little anew."""

from collections.abc import Awaitable, Callable, Sequence

from msgspec import structs

from lodger.core.events import Emit, Event, Retract, Text
from lodger.core.messages import AssistantMessage, Json, Message
from lodger.core.model import Model, Reply, Request, Sampling
from lodger.core.record import Status, Usage
from lodger.core.step import Decision, Shown, StepLog, StepRules

TakeStep = Callable[[Model, Request, StepRules, Emit], Awaitable[Decision]]

LONGEST_REPLY = 768  # tokens; a tiny model can ramble until its context is full
WORD_TOKENS = 3
ALTERNATIVES = 12


class ModelFailedError(Exception):
    """The latest request ended in a model error, which its decision explains."""


def tamed(request: Request) -> Request:
    """Unless the owner says otherwise: exact, bounded, and with no time spent on thinking."""
    own = request.sampling
    sampling = structs.replace(
        own,
        temperature=own.temperature or 0,
        max_tokens=own.max_tokens or LONGEST_REPLY,
        think=bool(own.think),
    )
    return structs.replace(request, sampling=sampling)


class Consultation:
    def __init__(
        self,
        take_step: TakeStep,
        model: Model,
        opening: Request,  # up to the round in hand
        in_hand: Sequence[Message],
        unhinted: Sequence[Message],  # the same, without its examples
        emit: Emit,
    ) -> None:
        self._take_step, self._model = take_step, model
        self._opening, self._in_hand, self._unhinted = opening, in_hand, unhinted
        self.emit = emit
        self.decisions: list[Decision] = []

    async def under(
        self, schema: Json, after: Sequence[Message] = (), hinted: bool = True
    ) -> Reply:
        """The model's likeliest JSON, which nobody is shown."""
        turns = [*(self._in_hand if hinted else self._unhinted), *after]
        return await self._likeliest(turns, schema, LONGEST_REPLY)

    async def first_word(self, turns: Sequence[Message]) -> Reply:
        """With its odds. The turns stand in place of the round in hand."""
        thinks = self._opening.sampling.think
        return await self._likeliest(turns, None, LONGEST_REPLY if thinks else WORD_TOKENS)

    async def _likeliest(self, turns: Sequence[Message], schema: Json | None, most: int) -> Reply:
        think = bool(self._opening.sampling.think)
        sampling = Sampling(0, max_tokens=most, think=think, top_logprobs=ALTERNATIVES)
        request = self._opening.followed_by(*turns)
        request = structs.replace(request, schema=schema, sampling=sampling)
        decision = await self._send(request, StepRules(recover=False), self._unseen)
        return decision.log.exchanges[-1].reply or Reply()

    async def in_words(
        self, turns: Sequence[Message], rules: StepRules, emit: Emit, schema: Json | None = None
    ) -> Decision:
        """Prose is left free, since a grammar can split its words oddly."""
        request = structs.replace(tamed(self._opening.followed_by(*turns)), schema=schema)
        rules = structs.replace(rules, turn_start=len(request.messages) - 1)
        return await self._send(request, rules, emit)

    def decide(
        self, message: AssistantMessage, status: Status = "ok", shown: Shown | None = None
    ) -> Decision:
        """The step's one decision, which counts and archives all of its requests."""
        made, nothing = self.decisions, StepLog(StepRules(), False, ())
        last = made[-1] if made else Decision(message, nothing)
        return structs.replace(
            last,
            message=message,
            status=status,
            shown=shown,
            usage=sum((each.usage for each in made), Usage()),
            asides=tuple(each.log for each in made[:-1]),
        )

    async def _send(self, request: Request, rules: StepRules, emit: Emit) -> Decision:
        self.decisions.append(decision := await self._take_step(self._model, request, rules, emit))
        if decision.status == "model_error":
            raise ModelFailedError(decision.message.text)
        return decision

    def _unseen(self, event: Event) -> None:
        if not isinstance(event, Text | Retract):
            self.emit(event)
