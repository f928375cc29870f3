"""One guided step: code looks, the model chooses a move, code checks it or reports."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec import structs

from lodger.core.events import Emit, Progress, Recovered
from lodger.core.messages import AssistantMessage, Guidance, Json, Thing, ToolCall
from lodger.core.model import Model, Reply, Request
from lodger.core.moves import Move, Repertoire
from lodger.core.step import Decision, StepRules
from lodger.guided import script
from lodger.guided.checks import RECENT_ROUNDS, request_of
from lodger.guided.choosing import Chooser
from lodger.guided.consultation import Consultation, ModelFailedError, TakeStep, tamed
from lodger.guided.grammar import Choice, Things, arguments_of, is_possible
from lodger.guided.rambling import Leashed
from lodger.guided.ranking import Ranking, rank
from lodger.guided.replying import Replier
from lodger.guided.rounds import Round, rounds_of
from lodger.guided.talk import DONE, REPLY
from lodger.meaning.meaning import Meaning
from lodger.recovery.reading import read
from lodger.recovery.scene import Scene
from lodger.recovery.wording import work_done

MOST_DEEDS = 8  # for one message
MOST_FAILURES = 2
NEAR_VERBS = 4  # beside those that the lessons teach


@dataclass(frozen=True)
class Guide:
    meaning: Meaning
    take_step: TakeStep

    async def prefix(self, model: Model, request: Request, repertoire: Repertoire) -> Request:
        """What every guided request begins with."""
        context = (await model.info()).context
        lessons = script.lessons_that_fit(repertoire.lessons, repertoire.moves, context)
        return structs.replace(
            request,
            system=f"{request.system}\n{script.RULES}".strip(),
            messages=tuple(turn for lesson in lessons for turn in script.lesson_turns(lesson)),
            tools=(),
            skills=(),
            tool_choice="auto",
        )

    async def step(
        self, model: Model, request: Request, rules: StepRules, repertoire: Repertoire, emit: Emit
    ) -> Decision:
        if not request.tools:  # nothing to choose, as in a prompt skill
            return await self._plain(model, request, rules, emit)
        if (await model.info()).parameters and self.meaning.is_missing:
            emit(Progress(f"Downloading {self.meaning.name}, once, to match by meaning."))
            await asyncio.to_thread(self.meaning.fetch)
        rounds = rounds_of(request.messages)
        this, seen, looks = rounds[-1], (), ()
        is_new = not (this.glanced or this.deeds) and this.message.origin == "user"
        if repertoire.glance and request.offered and is_new:
            glance = await repertoire.glance(request_of(rounds))
            this.seen = seen = glance.seen
            looks = glance.calls
        rankings = await asyncio.to_thread(self._rankings, rounds, repertoire, not rules.lent)
        if not request.offered:
            rankings[-1] = None if is_new or this.message.origin == "lodger" else rankings[-1]
        opening = (await self.prefix(model, request, repertoire)).followed_by(
            *(
                turn
                for each, ranking in zip(rounds, rankings, strict=True)
                for turn in script.round_turns(each, ranking, repertoire.moves)
            )
        )
        consultation = Consultation(self.take_step, model, opening, emit)
        if looks:
            return consultation.decide(AssistantMessage(calls=looks, guidance=Guidance(seen=seen)))
        step = _Step(consultation, request, rules, repertoire, rounds, rankings[-1] or Ranking({}, ()))
        try:
            decision = await step.take(Guidance(seen=seen))
        except ModelFailedError as error:
            line = f"{error} {work_done(request.messages[rules.turn_start :])}".strip()
            decision = consultation.decide(AssistantMessage(line), "model_error")
        consultation.settle("" if decision.message.calls else decision.message.text)
        return decision

    async def _plain(self, model: Model, request: Request, rules: StepRules, emit: Emit) -> Decision:
        turns = script.plain_turns(request.messages)
        return await self.take_step(
            Leashed(model), tamed(structs.replace(request, messages=turns)), rules, emit
        )

    def _rankings(
        self, rounds: Sequence[Round], repertoire: Repertoire, lasting: bool
    ) -> list[Ranking | None]:
        return [
            rank(self.meaning, request_of(rounds[: at + 1]), repertoire.moves, lasting)
            for at in range(len(rounds))
        ]


@dataclass
class _Step:
    consultation: Consultation
    request: Request
    rules: StepRules
    repertoire: Repertoire
    rounds: Sequence[Round]
    ranking: Ranking

    async def take(self, guidance: Guidance) -> Decision:
        things, ending = self._things(), dict[str, object]({REPLY: True})
        if self.request.offered:
            chooser = Chooser(self.consultation, self.rounds, self.ranking, things)
            chosen = await chooser.choose(self._open_moves(things))
            if calls := self._calls(chosen, things):
                written = chosen.written if isinstance(chosen, Choice) else {}
                guidance = structs.replace(guidance, move=written)
                return self.consultation.decide(AssistantMessage(calls=calls, guidance=guidance))
            ending = chosen.written if isinstance(chosen, Choice) else self._default_ending()
        moves = {move.verb: move for move in self.repertoire.moves}
        likeliest = moves.get(next(iter(self.ranking.scores), ""))
        replier = Replier(self.consultation, self.request, self.rules, self.rounds, moves)
        text, status = await replier.end(ending, bool(likeliest and likeliest.changes))
        message = AssistantMessage(text, guidance=structs.replace(guidance, move=ending))
        return self.consultation.decide(message, status)

    def _calls(self, chosen: Choice | Reply, things: Things) -> tuple[ToolCall, ...]:
        if isinstance(chosen, Reply):  # a call in the model's own syntax passes recovery's guards
            calls = read(chosen, self.request, Scene(self.request, self.rules)).calls
            done = [(deed.call.name, deed.call.args) for deed in self.rounds[-1].deeds]
            new = [call for call in calls if (call.name, call.args) not in done]
            if new:
                self.consultation.emit(Recovered("call_salvaged"))
            return tuple(structs.replace(call, origin="guided") for call in new)
        if not chosen.move.tool:
            return ()
        name = f"call_{len(self.request.messages)}"
        return (ToolCall(name, chosen.move.tool, arguments_of(chosen, things), "guided"),)

    def _default_ending(self) -> Json:
        return {DONE if self._has_reported() else REPLY: True}

    def _has_reported(self) -> bool:
        """Code has something to say of the latest step."""
        deeds = self.rounds[-1].deeds
        telling = {move.verb for move in self.repertoire.moves if move.does != "looks"}
        return bool(deeds) and (deeds[-1].verb in telling or not deeds[-1].ok)

    def _things(self) -> Things:
        things: defaultdict[str, list[Thing]] = defaultdict(list)
        for seen in self.rounds[-1].seen:
            things[seen.topic] += seen.things
        for each in reversed(self.rounds[-RECENT_ROUNDS:-1]):  # "that file"
            for seen in each.seen:
                things[seen.topic] += [t for t in seen.things if t.shown and t.label == t.value]
        return things

    def _open_moves(self, things: Things) -> list[Move]:
        deeds, moves = self.rounds[-1].deeds, self.repertoire.moves
        failed = [deed for deed in deeds if not deed.ok]
        taught = {verb for lesson in self.repertoire.lessons for verb in script.verbs_in(lesson)}
        near = [m.verb for m in script.described(self.ranking, moves)]
        near += [v for v in list(self.ranking.scores)[:NEAR_VERBS] if v in {m.verb for m in moves if not m.about}]
        moves = tuple(m for m in moves if m.verb in (*taught, *near) and is_possible(m, things))
        if self.request.tool_choice == "required":
            return [move for move in moves if move.tool]
        stopped = any(deed.result.status != "error" for deed in failed)
        if stopped or len(failed) >= MOST_FAILURES or len(deeds) >= MOST_DEEDS:
            verb = REPLY if self.rules.lent else next(iter(self._default_ending()))
            return [Move(verb)]
        if failed and not any(d.ok and d.verb == failed[-1].verb for d in deeds[deeds.index(failed[-1]) :]):
            # What comes next may depend on the step that failed.
            moves = tuple(m for m in moves if not m.changes or m.verb == failed[-1].verb)
        if not self._has_reported():
            return [move for move in moves if move.verb != DONE]
        return list(moves)
