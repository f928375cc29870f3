"""Has the model choose its next move, until one passes the checks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from lodger.core.events import Recovered
from lodger.core.messages import AssistantMessage, UserMessage
from lodger.core.model import Reply
from lodger.core.moves import Move
from lodger.guided.checks import Checked, check, sound_values
from lodger.guided.consultation import Consultation
from lodger.guided.grammar import (
    ChosenMove,
    Things,
    deciding_schema,
    line_of,
    mending_schema,
    read_choice,
    schema_of,
    verb_odds,
)
from lodger.guided.rounds import Round
from lodger.guided.script import SECOND_LOOK
from lodger.guided.talk import ASK, DECLINED, DONE, GO, REPLY, STOP

ATTEMPTS, LISTED_ATTEMPTS = 3, 5
EXAMPLES_WEIGHT = 1.3  # against the model's own odds
# Added to each side's odds, so that neither has a veto.
MODEL_DOUBT, EXAMPLES_DOUBT = 0.03, 0.01
# The examples' odds at which a change needs no second look; one that replaces or deletes.
BACKED, CERTAIN = 0.25, 0.9
_VERDICTS = (Move(GO), Move(STOP))


@dataclass
class Chooser:
    consultation: Consultation
    rounds: Sequence[Round]
    expected: Mapping[str, float]  # the odds of each verb, by the worked examples
    things: Things
    system: str  # a client's prompt may name what its tools act on

    async def choose(self, moves: Sequence[Move]) -> ChosenMove | Reply:
        """The raw reply comes back if it is no move at all."""
        left, odds = list(moves), dict[str, float]()
        asked = left
        last = Move(DONE if any(move.verb == DONE for move in moves) else REPLY)
        for _ in range(LISTED_ATTEMPTS if any(move.is_listed for move in moves) else ATTEMPTS):
            if len(asked) == 1 and not asked[0].slots and not asked[0].tool:
                return ChosenMove(asked[0], {asked[0].verb: True})
            reply = await self.consultation.under(schema_of(asked, self.things))
            if (choice := read_choice(reply.text, left)) is None:
                return reply
            if not odds and (odds := verb_odds(reply, left, choice.move)):
                asked = self._likeliest(left, odds)
                if choice.move not in asked:
                    continue
            choice, objection, *_ = await self._checked(choice)
            if objection is None:
                return choice
            self.consultation.emit(Recovered(f"move_{objection}"))
            left = [
                move
                for move in left
                if move is not choice.move and not _is_alias(move, choice.move)
            ]
            if objection == "unwanted":
                return ChosenMove(last, {last.verb: True, DECLINED: choice.written})
            if objection == "repeated" or last.verb == DONE or not left:
                break
            if objection == "incomplete":
                asked = [move for move in left if move.verb == ASK] or left
            elif objection == "misfit":
                asked, odds = left, {}
            else:
                asked = self._likeliest(left, odds) if odds else left
        return ChosenMove(last, {last.verb: True})

    async def _checked(self, choice: ChosenMove) -> Checked:
        """A value copied from an example is asked for again, from among the user's words."""
        expected = self.expected.get(choice.move.verb, 0)
        checked = check(choice, self.rounds, self.things, self.system)
        if checked.is_guess and expected < max(self.expected.values()):
            return Checked(choice, "misfit")
        if checked.objection == "incomplete" and checked.faulty[1:]:  # it copied a whole example
            schema = schema_of([choice.move], self.things)
            reply = await self.consultation.under(schema, hinted=False)
            choice = read_choice(reply.text, [choice.move]) or choice
            checked = check(choice, self.rounds, self.things, self.system)
        if checked.undecided:
            reply = await self.consultation.under(
                deciding_schema(checked.choice, *checked.undecided)
            )
            if decided := read_choice(reply.text, [choice.move]):
                checked = check(decided, self.rounds, self.things, self.system)
        # Any word of a file would do as the text to replace, so that is never picked again.
        is_risky = choice.move.does == "replaces" and any(
            s.source == "known" for s in checked.faulty
        )
        if (
            checked.objection == "invented"
            and checked.faulty
            and expected >= BACKED
            and not is_risky
        ):
            options = {
                s.key: sound_values(s, choice, self.rounds, self.things) for s in checked.faulty
            }
            reply = await self.consultation.under(mending_schema(choice, options), hinted=False)
            if mended := read_choice(reply.text, [choice.move]):
                self.consultation.emit(Recovered("move_mended"))
                checked = check(mended, self.rounds, self.things, self.system)
        # A change needs two witnesses: the model, and the examples or its own second look.
        needed = (
            CERTAIN if choice.move.does == "replaces" else max(BACKED, self.expected.get(REPLY, 0))
        )
        if checked.objection or expected >= needed or not choice.move.changes:
            return checked
        return checked if await self._second_look(checked.choice) else Checked(choice, "unwanted")

    async def _second_look(self, choice: ChosenMove) -> bool:
        """The model's verdict, weighed like its choice, where the server gives its odds."""
        after = (AssistantMessage(line_of(choice.written)), UserMessage(SECOND_LOOK))
        reply = await self.consultation.under(schema_of(_VERDICTS, {}), after)
        if (verdict := read_choice(reply.text, _VERDICTS)) is None:
            return False
        if not (odds := verb_odds(reply, _VERDICTS, verdict.move)):
            return verdict.move.verb == GO
        idle = self.expected.get(DONE) or self.expected.get(REPLY, 0)
        wanted = self.expected.get(choice.move.verb, 0)
        go, stop = ((odds[verb] + MODEL_DOUBT) for verb in (GO, STOP))
        return go * (wanted + EXAMPLES_DOUBT) > stop * (idle + EXAMPLES_DOUBT)

    def _likeliest(self, moves: Sequence[Move], odds: Mapping[str, float]) -> list[Move]:
        # To look for what code has found already is to want to answer from it.
        this = self.rounds[-1]
        looking = sum(odds[move.verb] for move in moves if move.does == "finds")
        answering = looking if this.glanced and not any(map(this.left_for, moves)) else 0

        def merit(move: Move) -> float:
            own = odds[move.verb] + (answering if move.verb == REPLY else 0)
            expected = self.expected.get(move.verb, 0)
            return float((own + MODEL_DOUBT) * (expected + EXAMPLES_DOUBT) ** EXAMPLES_WEIGHT)

        best = max(moves, key=merit)
        # The odds are those of a first token, so between verbs that share it the model picks.
        opening = best.verb.partition("_")[0]
        return [m for m in moves if m is best or (m.is_listed and m.verb.startswith(f"{opening}_"))]


def _is_alias(move: Move, other: Move) -> bool:
    return move.is_listed and move.tool == other.tool
