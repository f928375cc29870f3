"""Which moves and worked examples resemble a message."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from lodger.core.model import Example
from lodger.core.moves import Move
from lodger.guided.talk import CANNOT
from lodger.meaning.meaning import Meaning

LONGEST_READ = 400  # characters
HINTS = 2
NEAREST = (0.6, 0.25, 0.15)  # the weights of a move's closest examples
DESCRIPTION_BONUS = 0.1  # a request is less like a description than like another request


@dataclass(frozen=True)
class Ranking:
    scores: dict[str, float]  # by verb, the best first
    hints: tuple[Example, ...]


def rank(meaning: Meaning, message: str, moves: Sequence[Move], lasting: bool) -> Ranking:
    known = [(move, example) for move in moves for example in move.examples]
    described = [move for move in moves if move.about]
    texts = [example.request for _, example in known] + [_described(move) for move in described]
    likeness = meaning.likeness(message[:LONGEST_READ], texts, lasting)
    closest = sorted(zip(likeness, known, strict=False), key=lambda pair: -pair[0])
    near: defaultdict[str, list[float]] = defaultdict(list)
    for score, (move, _) in closest:
        near[move.verb].append(score)
    scores = {move.verb: 0.0 for move in moves} | {verb: _blend(s) for verb, s in near.items()}
    for score, move in zip(likeness[len(known) :], described, strict=True):
        scores[move.verb] = max(scores[move.verb], score + DESCRIPTION_BONUS * bool(score))
    added = max((scores[move.verb] for move in described), default=0)
    if added > scores.get(CANNOT, 1) * 0.7:
        # The examples of what can't be done know nothing of the owner's own tools.
        scores[CANNOT] = min(scores.get(CANNOT, 0), added * 0.9)
        closest = [pair for pair in closest if pair[1][0].verb != CANNOT]
    scores = dict(sorted(scores.items(), key=lambda item: -item[1]))
    best = list(scores)[:HINTS]
    hints = [example for score, (move, example) in closest if move.verb in best and score > 0]
    return Ranking(scores, tuple(reversed(hints[:HINTS])))


def _blend(scores: list[float]) -> float:
    pairs = list(zip(scores, NEAREST, strict=False))
    return sum(score * weight for score, weight in pairs) / sum(weight for _, weight in pairs)


def _described(move: Move) -> str:
    name = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", move.verb)
    return f"{name}: {move.about.splitlines()[0] if move.about else ''}"
