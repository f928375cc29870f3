"""Which moves are open to the model, and what its choice comes to: a call, or the reply."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from msgspec import structs

from lodger.core.events import Recovered
from lodger.core.messages import AssistantMessage, Guidance, Json, Thing, ToolCall
from lodger.core.model import Reply, Request
from lodger.core.moves import Move
from lodger.core.step import Decision, StepRules
from lodger.core.text import is_question
from lodger.guided.checks import RECENT_ROUNDS
from lodger.guided.choosing import Chooser
from lodger.guided.consultation import Consultation
from lodger.guided.grammar import ChosenMove, Things, arguments_of, is_possible
from lodger.guided.ranking import LEAST_TO_SHOW, Ranking
from lodger.guided.replying import Replier
from lodger.guided.rounds import Round
from lodger.guided.talk import ASK, CANNOT, DONE, REPLY
from lodger.recovery.reading import read
from lodger.recovery.scene import Scene

MOST_DEEDS = 8  # for one message
MOST_FAILURES = 2
FINISHED = 0.6  # the odds, after a step, that no other is needed
LIKELY, POSSIBLE = 0.5, 0.15
AGAIN = 0.15  # of a verb's odds, once it has been used


@dataclass
class GuidedStep:
    consultation: Consultation
    request: Request  # as the loop made it
    rules: StepRules
    moves: Sequence[Move]
    rounds: Sequence[Round]
    ranking: Ranking

    async def take(self, guidance: Guidance, expected: Mapping[str, float]) -> Decision:
        things = self._things()
        ending: Json = {REPLY: True}
        if self.request.offered:
            expected = self._still_expected(expected)
            chooser = Chooser(self.consultation, self.rounds, expected, things, self.request.system)
            chosen = await chooser.choose(self._open_moves(things, expected))
            written: Json = chosen.written if isinstance(chosen, ChosenMove) else {}
            if calls := self._calls(chosen, things):
                guidance = structs.replace(guidance, move=written)
                return self.consultation.decide(AssistantMessage(calls=calls, guidance=guidance))
            ending = written if written else {self._last_verb(): True}
        moves = {move.verb: move for move in self.moves}
        replier = Replier(
            self.consultation, self.request, self.rules, self.rounds, moves, self.ranking
        )
        wants_change = self._undone(expected) >= self._worth_a_remark()
        text, shown, status = await replier.end(ending, wants_change)
        message = AssistantMessage(text, guidance=structs.replace(guidance, move=ending))
        return self.consultation.decide(message, status, shown)

    def _calls(self, chosen: ChosenMove | Reply, things: Things) -> tuple[ToolCall, ...]:
        if isinstance(chosen, Reply):  # a call in the model's own syntax passes recovery's guards
            calls = read(chosen, self.request, Scene(self.request, self.rules)).calls
            done = [(deed.call.name, deed.call.args) for deed in self.rounds[-1].deeds]
            if new := [call for call in calls if (call.name, call.args) not in done]:
                self.consultation.emit(Recovered("call_salvaged"))
            return tuple(structs.replace(call, origin="guided") for call in new)
        if not chosen.move.tool:
            return ()
        name = f"call_{len(self.request.messages)}"
        return (ToolCall(name, chosen.move.tool, arguments_of(chosen, things), "guided"),)

    def _last_verb(self) -> str:
        """`done` if code can say it all; the model would only say it again, or lie."""
        deeds = self.rounds[-1].deeds
        reported = {move.verb for move in self.moves if move.is_reported}
        if not deeds or self.rules.lent:
            return REPLY
        last = deeds[-1]
        return DONE if last.verb in reported or last.result.relayed or not last.ok else REPLY

    def _still_expected(self, expected: Mapping[str, float]) -> Mapping[str, float]:
        used = {deed.verb for deed in self.rounds[-1].deeds}
        is_mending = used and not self.rounds[-1].deeds[-1].ok
        if not used or (is_mending and any(move.is_listed for move in self.moves)):
            return expected
        if not is_mending and any(
            move.does == "looks" and move.verb in used for move in self.moves
        ):
            # A search elsewhere that finds nothing would be taken for the answer.
            used |= {move.verb for move in self.moves if move.does == "finds"}
        fewer = {verb: odds * (AGAIN if verb in used else 1) for verb, odds in expected.items()}
        for move in filter(self.rounds[-1].left_for, self.moves):
            fewer[move.verb] = min(fewer[move.verb] + LIKELY, 1)
        return fewer | {self._last_verb(): FINISHED * (1.1 - self._undone(fewer))}

    def _undone(self, expected: Mapping[str, float]) -> float:
        """The odds that the message still asks for some change."""
        return max((expected.get(m.verb, 0) for m in self.moves if m.changes), default=0)

    def _worth_a_remark(self) -> float:
        """A needless "nothing was changed" costs less than a false "done"."""
        return LIKELY if is_question(self.rounds[-1].message.text) else POSSIBLE

    def _things(self) -> Things:
        things: defaultdict[str, list[Thing]] = defaultdict(list)
        for seen in self.rounds[-1].seen:
            things[seen.topic] += seen.things
        for each in reversed(self.rounds[-RECENT_ROUNDS:-1]):  # "that file"
            for seen in each.seen:
                things[seen.topic] += [t for t in seen.things if t.label == t.value]
        return things

    def _open_moves(self, things: Things, expected: Mapping[str, float]) -> list[Move]:
        deeds, last = self.rounds[-1].deeds, self._last_verb()
        failed = [deed for deed in deeds if not deed.ok]
        moves = [
            move
            for move in self.moves
            if is_possible(move, things)
            and (not move.about or move.is_listed or expected.get(move.verb, 0) >= LEAST_TO_SHOW)
            and (move.verb != CANNOT or not deeds or expected.get(CANNOT, 0) >= LIKELY)
            and (move.verb == last or move.verb not in (REPLY, DONE))
        ]
        if self.request.tool_choice == "required":
            return [move for move in self.moves if move.is_listed or move in self.ranking.described]
        is_refused = any(deed.result.status != "error" for deed in failed)
        if is_refused or len(failed) >= MOST_FAILURES or len(deeds) >= MOST_DEEDS:
            return [Move(last)]
        if failed and not (deeds[-1].ok and deeds[-1].verb == failed[-1].verb):
            # What comes next may depend on the step that failed.
            mending = (last, ASK, failed[-1].verb)
            return [m for m in moves if m.verb in mending or m.does == "finds" or m.is_listed]
        return moves
