"""One guided step: code looks, the model chooses a move, code checks it or reports."""

import asyncio
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from msgspec import structs

from lodger.core.errors import LodgerError
from lodger.core.events import Emit, Progress
from lodger.core.messages import AssistantMessage, Guidance, ToolResult
from lodger.core.model import Model, Request
from lodger.core.moves import Glance, Repertoire
from lodger.core.step import Decision, StepRules
from lodger.guided import script
from lodger.guided.checks import request_of, task_of
from lodger.guided.choosing import BACKED
from lodger.guided.consultation import Consultation, ModelFailedError, TakeStep, tamed
from lodger.guided.news import QUIET, is_wanted, leave_only_news, set_news_apart
from lodger.guided.ranking import Ranker, Ranking
from lodger.guided.rounds import Round, rounds_of
from lodger.guided.step import LIKELY, GuidedStep
from lodger.meaning.meaning import Meaning
from lodger.recovery.wording import work_done


@dataclass(frozen=True)
class Guide:
    meaning: Meaning
    take_step: TakeStep

    async def prefix(self, model: Model, request: Request, repertoire: Repertoire) -> Request:
        """What every guided request begins with."""
        context = (await model.info()).context
        taught = repertoire.taught or repertoire.moves
        lessons = script.lessons_that_fit(repertoire.lessons, taught, context)
        verbs = [move.verb for move in taught][: script.MOST_NAMED]
        listed = repertoire.listed_verbs
        system = re.sub(r"[\w-]+", lambda word: listed.get(word[0], word[0]), request.system)
        actions = repertoire.manual or f"Actions: {', '.join(verbs)}."
        turns = tuple(turn for lesson in lessons for turn in script.lesson_turns(lesson))
        return structs.replace(
            tamed(request),  # a template may tell the model in its first lines whether to think
            system=f"{system}\n{script.RULES}\n{actions}".strip(),
            messages=turns,
            fixed=len(turns),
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
            emit(Progress("Downloading a model that matches by meaning, once (480 MB)."))
            try:
                await asyncio.to_thread(self.meaning.fetch)
            except LodgerError as error:
                emit(Progress(str(error)))
        verbs = repertoire.listed_verbs
        rounds, ranker = rounds_of(request.messages, verbs), Ranker(self.meaning, repertoire.moves)
        this, glance = rounds[-1], Glance()
        last = request.messages[-1]
        is_new_task = last.orders if isinstance(last, ToolResult) else True
        news = set_news_apart(this) if request.background else ()
        is_fresh = bool(news) and not this.news
        if is_fresh:
            this.seen, glance = news, Glance(news)
            parts = await asyncio.to_thread(ranker.rank_parts, this.message.text)
            if not _asks_for_a_deed(parts, repertoire):
                request = structs.replace(request, tool_choice="none")
        if repertoire.glance and request.offered and is_new_task:
            first = await asyncio.to_thread(ranker.rank, task_of(rounds), False)
            likeliest = next(m for m in repertoire.moves if m.verb == next(iter(first.odds)))
            glance = await repertoire.glance(task_of(rounds), likeliest)
            glance = structs.replace(glance, seen=(*glance.seen, *news))
            this.seen = glance.seen
        rankings = await asyncio.to_thread(_rankings, ranker, rounds, bool(request.offered))
        opening = (await self.prefix(model, request, repertoire)).followed_by(
            *chain.from_iterable(map(script.round_turns, rounds[:-1], rankings))
        )
        if request.tool_choice == "required" and not verbs:
            # Some tool must be explained, however ill it fits.
            rankings[-1] = rankings[-1].insisting(repertoire.moves)
        in_hand = script.round_turns(this, rankings[-1])
        unhinted = script.round_turns(this, replace(rankings[-1], hints=()))
        consultation = Consultation(self.take_step, model, opening, in_hand, unhinted, emit)
        guidance = Guidance(seen=glance.seen)
        expected = rankings[-1].odds
        if request.offered and (this.deeds or (this.glanced and rankings[-1].seeks)):
            parts = await asyncio.to_thread(ranker.rank_parts, task_of(rounds))
            expected = parts if this.deeds else expected | _changes_among(parts, repertoire)
        try:
            if is_fresh and not await is_wanted(consultation, this):
                return consultation.decide(AssistantMessage(QUIET))
            if is_fresh and not request.offered:
                await leave_only_news(consultation, this)
            if glance.calls:
                return consultation.decide(AssistantMessage(calls=glance.calls, guidance=guidance))
            step = GuidedStep(consultation, request, rules, repertoire.moves, rounds, rankings[-1])
            decision = await step.take(guidance, expected)
        except ModelFailedError as error:
            line = f"{error} {work_done(request.messages[rules.turn_start :])}".strip()
            decision = consultation.decide(AssistantMessage(line), "model_error")
        return decision

    async def _plain(
        self, model: Model, request: Request, rules: StepRules, emit: Emit
    ) -> Decision:
        turns = script.plain_turns(request.messages)
        return await self.take_step(
            model, tamed(structs.replace(request, messages=turns)), rules, emit
        )


def _asks_for_a_deed(odds: Mapping[str, float], repertoire: Repertoire) -> bool:
    """Code has done the looking, so most such tasks ask only for words."""
    least = {"looks": LIKELY, "changes": BACKED, "replaces": BACKED}
    return any(odds[m.verb] >= least.get(m.does, math.inf) for m in repertoire.moves if m.tool)


def _changes_among(odds: Mapping[str, float], repertoire: Repertoire) -> dict[str, float]:
    """In "read it and save a copy", the glance has taken the first step."""
    return {move.verb: odds[move.verb] for move in repertoire.moves if move.changes}


def _rankings(ranker: Ranker, rounds: Sequence[Round], may_act: bool) -> list[Ranking]:
    rankings = []
    for at, each in enumerate(rounds):
        is_request = each.message.origin == "user" if at < len(rounds) - 1 else may_act
        recent = rounds[max(at - 1, 0) : at]
        found = bool(each.glimpsed), any(earlier.findings for earlier in recent)
        said = request_of(rounds[: at + 1])
        rankings.append(ranker.rank(said, *found) if is_request else Ranking({}))
    return rankings
