"""Lifts arguments out of the user's own words, by the patterns of an option's examples.

Each example is a path through carrier words ("remind me", "to") and slots (`when`, `task`). A
request is read only if all of it lies on a path spliced from those; else the model is asked.
"""

from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

from lodger.core.messages import Json
from lodger.providers.guided.bank import Span, Worked
from lodger.providers.guided.options import Option
from lodger.providers.guided.words import (
    FILE,
    FOLDER,
    FUNCTION_WORDS,
    QUOTE,
    URL,
    Token,
    tokens,
    word_set,
)

MOST_TOKENS = 200
_NEW_PAIR, _NEW_OPENING, _KNOWN_WORD, _SPLIT_QUOTE = 3.5, 2.0, 0.7, 4.0  # costs
_DANGLING = 2.5
_LEADING_WORDS = word_set("a an the at in on for to by every next this")
_SET_PHRASE = 0.3  # a slot whose first word is new less often than this opens with a known one
_NEW_WORD = 7.0
_START, _END, _ANY = "^", "$", "*"
_PLACES = frozenset({FILE, FOLDER, URL})


class Slot(NamedTuple):
    name: str
    described: bool


Node = str | Slot  # a carrier word or a slot


class Path(NamedTuple):
    cost: float
    spans: tuple[Span, ...]


class Patterns:
    def __init__(self, option: Option) -> None:
        self._pairs: set[tuple[Node, Node]] = set()
        self._carriers: set[str] = set()
        self._words: defaultdict[Slot, Counter[str]] = defaultdict(Counter)
        self._openings: defaultdict[Slot, Counter[str]] = defaultdict(Counter)
        self._frames: defaultdict[frozenset[str], list[Worked]] = defaultdict(list)
        names = set(option.taught_names)
        for example in option.examples:
            spans = {span.name for span in example.spans}
            made_up = any(example.args.get(n) not in (None, "", ".") for n in names - spans)
            if not made_up and (example.args or not names):
                self._learn(example)
        self._places = {
            slot
            for slot, words in self._words.items()
            if words.total() == self._openings[slot].total() and _PLACES & words.keys()
        }

    def read(self, text: str) -> tuple[tuple[Span, ...], Json] | None:
        """Where the arguments stand, and the values that such examples give to the others."""
        found = tokens(text)
        if len(found) > MOST_TOKENS:
            return None
        paths: dict[tuple[Node, frozenset[str]], Path] = {(_START, frozenset()): Path(0, ())}
        for token in found:
            paths = self._advance(paths, token, text)
        # A path that the user has named must not vanish inside another argument.
        needed = {slot.name for slot in self._places if any(t.key in _PLACES for t in found)}
        ends = [
            (path.cost + cost, path.spans, filled)
            for (node, filled), path in paths.items()
            if filled in self._frames and filled >= needed and node != _ANY
            if (cost := self._step_cost(node, _END)) is not None
        ]
        if not ends:
            return None
        _, spans, filled = min(ends, key=lambda end: end[0])
        frame = self._frames[filled]
        others = {name: value for name, value in frame[0].args.items() if name not in filled}
        # A blank that makes an edit a deletion or an addition comes from the verb alone.
        verbs = {tokens(example.request)[0].key for example in frame}
        if filled and "" in others.values() and found[0].key not in verbs:
            return None
        return spans, others

    def _learn(self, example: Worked) -> None:
        nodes: list[Node] = [_START]
        for token in tokens(example.request):
            span = next((s for s in example.spans if s.start <= token.start < s.end), None)
            if span is None:
                self._carriers.add(token.key)
                nodes.append(token.key)
                continue
            slot = Slot(span.name, span.described)
            self._words[slot][token.key] += 1
            if nodes[-1] != slot:
                self._openings[slot][token.key] += 1
                nodes.append(slot)
        self._pairs.update(pairwise([*nodes, _END]))
        self._frames[frozenset(span.name for span in example.spans)].append(example)

    def _advance(
        self, paths: dict[tuple[Node, frozenset[str]], Path], token: Token, text: str
    ) -> dict[tuple[Node, frozenset[str]], Path]:
        best: dict[tuple[Node, frozenset[str]], Path] = {}

        def offer(node: Node, filled: frozenset[str], path: Path) -> None:
            if (node, filled) not in best or path.cost < best[node, filled].cost:
                best[node, filled] = path

        is_carrier = token.key in self._carriers and token.key not in _PLACES
        for (node, filled), (cost, spans) in paths.items():
            # "buy milk at" is no whole task: the "at" belongs to what follows.
            last = text[: spans[-1].end].rpartition(" ")[2] if isinstance(node, Slot) else ""
            leaving = cost + _DANGLING * (last.lower() in _LEADING_WORDS)
            if is_carrier and (step := self._step_cost(node, token.key)) is not None:
                offer(token.key, filled, Path(leaving + step, spans))
            # A new word is passed over, such as a verb, but not once the user's text has begun.
            if token.key.isalpha() and all(Slot(name, False) in self._places for name in filled):
                offer(_ANY, filled, Path(cost + _NEW_WORD, spans))
            if isinstance(node, Slot) and self._may_grow(node, spans[-1], token, text):
                grown = Span(node.name, spans[-1].start, token.end, node.described)
                step = self._word_cost(node, token) + _SPLIT_QUOTE * (token.key == QUOTE)
                offer(node, filled, Path(cost + step, (*spans[:-1], grown)))
            for slot in self._words:
                if slot.name not in filled and self._may_open(node, slot, token):
                    span = Span(slot.name, token.start, token.end, slot.described)
                    step = self._opening_cost(slot, token)
                    offer(slot, filled | {slot.name}, Path(leaving + step, (*spans, span)))
        return best

    def _step_cost(self, node: Node, following: str) -> float | None:
        """Carriers may meet in new ways, but a slot ends only where an example's did."""
        if (node, following) in self._pairs:
            return 0
        return None if isinstance(node, Slot) and node not in self._places else _NEW_PAIR

    def _may_open(self, node: Node, slot: Slot, token: Token) -> bool:
        if slot in self._places and token.key in _PLACES:
            return True
        if slot in self._places and (token.key in self._carriers or token.key in FUNCTION_WORDS):
            return False
        is_set = slot.described or node == _START or _novelty(self._openings[slot]) < _SET_PHRASE
        if (
            is_set
            and token.key != QUOTE
            and token.key not in self._openings[slot]
            and not (slot in self._places and node != _START)
        ):
            return False
        # What follows a colon, or stands in quotation marks, is plainly a value.
        free = slot not in self._places and not isinstance(node, Slot) and node != _START
        return token.key != ":" and ((node, slot) in self._pairs or (free and token.key == QUOTE))

    def _may_grow(self, slot: Slot, span: Span, token: Token, text: str) -> bool:
        after_colon = text[: span.start].rstrip().endswith(":")
        return slot not in self._places and (token.key != ":" or after_colon)

    def _opening_cost(self, slot: Slot, token: Token) -> float:
        if token.key == QUOTE or slot.described or (slot in self._places and token.key in _PLACES):
            return 0
        if token.key in self._openings[slot]:
            return _KNOWN_WORD
        return self._word_cost(slot, token) + _NEW_OPENING * (1 - _novelty(self._openings[slot]))

    def _word_cost(self, slot: Slot, token: Token) -> float:
        """A slot whose words recur, such as a time, is loath to take a new one."""
        if token.key in _PLACES and self._places:
            return 2 * _NEW_PAIR
        if token.key in self._words[slot]:
            return _KNOWN_WORD
        return 1 + 4 * (1 - _novelty(self._words[slot])) ** 2


def _novelty(words: Counter[str]) -> float:
    return sum(count == 1 for count in words.values()) / words.total()
