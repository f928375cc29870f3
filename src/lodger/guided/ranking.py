"""What the worked examples make of a message: how likely each move is, and which to show."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from lodger.core.model import Example
from lodger.core.moves import Move
from lodger.guided.grounding import share
from lodger.guided.talk import CANNOT, REPLY
from lodger.meaning.meaning import Meaning

if TYPE_CHECKING:
    from lodger.meaning.sorter import Sorter

LONGEST_READ = 400  # characters
HINTS = 2
LONGEST_TASK = 2000
MOST_PARTS = 16
ENOUGH_EXAMPLES = 2
LEAST_TO_SHOW = 0.12  # odds
LOOK_AGAIN = 0.1  # of the odds of finding what code has already found
EVEN_LIKENESS = {True: 0.5, False: 0.2}  # to a description: by meaning, and by spelling
BENEFIT_OF_DOUBT = 0.08
NAME_WEIGHT = 0.25
STEEPNESS = 14
LISTED_SAY = 0.7  # likeness only leans on a model that has read every description itself
_PATH = re.compile(r"[\w./~-]*\w\.[a-zA-Z]\w{0,4}\b")
_ADDRESS = re.compile(r"https?://\S+")
_PAUSE = re.compile(r"[,;:.!?]\s+|[\n\u3002\uff0c]")


@dataclass(frozen=True)
class Ranking:
    odds: dict[str, float]  # by verb, the likeliest first
    hints: tuple[Example, ...] = ()
    described: tuple[Move, ...] = ()  # the owner's or a client's, to be explained to the model
    sounds_like_order: bool = False
    seeks: bool = False  # it asks to be shown a whole thing

    def insisting(self, moves: Sequence[Move]) -> "Ranking":
        best = max((move for move in moves if move.tool), key=lambda move: self.odds[move.verb])
        return Ranking({best.verb: 1.0}, described=(best,))


class Ranker:
    """Its methods block."""

    def __init__(self, meaning: Meaning, moves: Sequence[Move]) -> None:
        self._meaning, self._moves = meaning, {move.verb: move for move in moves}
        self._examples = [(move.verb, example) for move in moves for example in move.examples]
        self._added = [
            move for move in moves if move.about and len(move.examples) < ENOUGH_EXAMPLES
        ]
        self._examples += [
            (move.verb, Example(_description(move), {}))
            for move in moves
            if move.about and move.examples
        ]

    def rank(self, message: str, has_findings: bool, had_findings: bool = False) -> Ranking:
        odds, nearness = self._odds(message)
        likeliest = self._moves[max(odds, key=odds.__getitem__)]
        seeks = likeliest.does == "finds" and any(s.source == "known" for s in likeliest.slots)
        order = sum(p for v, p in odds.items() if self._moves[v].changes or v == CANNOT)
        # What an earlier round found may answer a search, but is not the thing that is sought now.
        is_found = has_findings or (had_findings and not seeks)
        for verb in (v for v, move in self._moves.items() if is_found and move.does == "finds"):
            odds[REPLY] += odds[verb] * (1 - LOOK_AGAIN)
            odds[verb] *= LOOK_AGAIN
        odds = dict(sorted(odds.items(), key=lambda item: -item[1]))
        likely = [verb for verb, p in odds.items() if p >= LEAST_TO_SHOW and verb != REPLY][:HINTS]
        hints: list[Example] = []
        if next(iter(odds)) == REPLY:
            likely = []
        nearest = sorted(zip(nearness, self._examples, strict=False), key=lambda pair: -pair[0])
        for verb in (likely * HINTS)[:HINTS]:
            fitting = (each for _, (label, each) in nearest if label == verb and each.args)
            hints[:0] = [each for each in fitting if each not in hints][:1]
        described = [self._moves[v] for v, p in odds.items() if p >= LEAST_TO_SHOW][: HINTS + 1]
        return Ranking(
            odds,
            tuple(hints),
            tuple(m for m in described if m.about and not m.is_listed),
            order > 0.5,
            seeks,
        )

    def rank_parts(self, message: str) -> dict[str, float]:
        """For the steps after the first: each verb's best odds in any part of the message."""
        words = message[:LONGEST_READ].split()
        parts = [part for part in _PAUSE.split(message[:LONGEST_TASK]) if " " in part.strip()]
        if len(words) > 7:  # a part may begin anywhere, in a message with no commas
            parts += [" ".join(words[len(words) * n // 10 :]) for n in (3, 5, 7)]
            parts.append(" ".join(words[: len(words) // 2]))
        each = [self._odds(part)[0] for part in [message, *parts[-MOST_PARTS:]]]
        return {verb: max(odds[verb] for odds in each) for verb in self._moves}

    def _odds(self, message: str) -> tuple[dict[str, float], list[float]]:
        text, odds, nearness = message[:LONGEST_READ], {REPLY: 1.0}, list[float]()
        if len({verb for verb, _ in self._examples}) > 1:
            pairs = tuple((_shape(example.request), verb) for verb, example in self._examples)
            odds, nearness = _sorter(self._meaning, self._meaning.ready, pairs).sort(_shape(text))
        # A tool with few examples or none is known by its name and its description.
        likeness = self._meaning.likeness(text, [_description(move) for move in self._added])
        leads = {
            move.verb: alike + NAME_WEIGHT * share(_name(move), [text])
            for move, alike in zip(self._added, likeness, strict=True)
        }
        # With no examples of small talk to go against, the check of the arguments must decide.
        even = EVEN_LIKENESS[self._meaning.ready] - (0 if self._examples else BENEFIT_OF_DOUBT)
        most = max(leads.values(), default=0)
        for verb, lead in leads.items():
            fit = math.exp(STEEPNESS * (most - even) - STEEPNESS / 2 * (most - lead))
            odds[verb] = max(odds.get(verb, 0), fit)
        if self._added and not (self._examples or self._meaning.ready):
            # Spelling can't rule a client's tools out, so the model is shown the likeliest.
            best = max((move.verb for move in self._added), key=odds.__getitem__)
            odds[best] = max(odds[best], 2 * LEAST_TO_SHOW)
        if listed := {v: p**LISTED_SAY for v, p in odds.items() if self._moves[v].is_listed}:
            odds = listed | {REPLY: max(listed.values()) / 2}
        total = sum(odds.values())
        return {verb: odds.get(verb, 0) / total for verb in self._moves}, nearness


@lru_cache(maxsize=2)
def _sorter(meaning: Meaning, by_meaning: bool, pairs: tuple[tuple[str, str], ...]) -> "Sorter":
    """`by_meaning` keys the cache, so that the embedding model is used once it has arrived."""
    from lodger.meaning.sorter import Sorter

    return Sorter(meaning, *zip(*pairs, strict=True))


def _shape(text: str) -> str:
    """A file's name says what a request is about, and nothing of what it asks."""
    return _PATH.sub("file.txt", _ADDRESS.sub("http", text))


def _name(move: Move) -> str:
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", move.verb)


def _description(move: Move) -> str:
    return f"{_name(move)}: {move.about.partition(chr(10))[0]}"
