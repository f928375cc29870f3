"""Has the model choose its next move, until one passes the checks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from lodger.core.events import Recovered
from lodger.core.model import Reply
from lodger.core.moves import Move
from lodger.guided.checks import check
from lodger.guided.consultation import Consultation
from lodger.guided.grammar import Choice, Things, read_choice, schema_of, verb_odds
from lodger.guided.ranking import Ranking
from lodger.guided.rounds import Round
from lodger.guided.talk import ASK, DONE, REPLY

ATTEMPTS = 3
LIKENESS_WEIGHT = 12  # 0.1 of likeness to the examples counts as much as odds of 3 to 1
LEAST_ODDS = 0.002  # no move is made that the model itself finds less likely


@dataclass
class Chooser:
    consultation: Consultation
    rounds: Sequence[Round]
    ranking: Ranking
    things: Things

    async def choose(self, moves: Sequence[Move]) -> Choice | Reply:
        """The raw reply comes back if it is no move at all."""
        left, odds = list(moves), dict[str, float]()
        asked = left
        for _ in range(ATTEMPTS + 1):
            if len(asked) == 1 and not asked[0].slots and not asked[0].tool:
                return Choice(asked[0], {asked[0].verb: True})
            reply = await self.consultation.under(schema_of(asked, self.things))
            if (choice := read_choice(reply.text, left)) is None:
                return reply
            if not odds and (odds := verb_odds(reply, left)):
                if (best := self._likeliest(left, odds)) is not choice.move:
                    asked = [best]
                    continue
            choice, objection = check(choice, self.rounds, self.things)
            if objection is None:
                return choice
            self.consultation.emit(Recovered(f"move_{objection}"))
            left = [move for move in left if move is not choice.move]
            if objection == "incomplete":
                asked = [move for move in left if move.verb == ASK] or left
            elif objection == "repeated":
                break
            else:
                asked = [self._likeliest(left, odds)] if odds and left else left
            if not left:
                break
        verb = DONE if any(move.verb == DONE for move in moves) else REPLY
        return Choice(Move(verb), {verb: True})

    def _likeliest(self, moves: Sequence[Move], odds: dict[str, float]) -> Move:
        """The examples speak of a message's first move only."""
        weight = 0 if self.rounds[-1].deeds else LIKENESS_WEIGHT

        def merit(move: Move) -> float:
            if move.changes and odds[move.verb] < LEAST_ODDS:
                return -math.inf
            return math.log(odds[move.verb] + LEAST_ODDS) + weight * self.ranking.scores[move.verb]

        import os
        if os.environ.get("GDEBUG"):
            with open(os.environ["GDEBUG"], "a") as f:
                print("   ", self.rounds[-1].message.text[:30], [(m.verb, round(odds[m.verb], 3), round(self.ranking.scores[m.verb], 2)) for m in sorted(moves, key=merit, reverse=True)[:4]], file=f)
        return max(moves, key=merit)
