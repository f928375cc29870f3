"""Learns from the worked examples which option a request resembles. It needs no model.

Softmax regression over TF-IDF words and word pairs, trained in a fraction of a second.
"""

import math
import random
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from operator import mul

from lodger.providers.guided.bank import Worked
from lodger.providers.guided.options import Option
from lodger.providers.guided.words import FILE, FOLDER, URL, stem, tokens

EPOCHS, RATE = 8, 2.2
MOST_WORDS = 24  # what is wanted is said early; the rest is material
_SHAPE_WEIGHT, _PAIR_WEIGHT, _OPENING_WEIGHT, _MATERIAL_WEIGHT = 2.0, 0.6, 1.0, 0.3

Vector = dict[str, float]


def features(text: str) -> Vector:
    keys = [stem(token.key) for token in tokens(text)[:MOST_WORDS]]
    found: Vector = {}
    weight = 1.0
    for before, key in pairwise(["^", *keys]):
        found.setdefault(key, weight * (_SHAPE_WEIGHT if key in (FILE, FOLDER, URL) else 1))
        pair = _OPENING_WEIGHT if before == "^" else _PAIR_WEIGHT
        found.setdefault(f"{before} {key}", weight * pair)
        if key == ":":
            weight = _MATERIAL_WEIGHT
    return found


class Classifier:
    def __init__(self, options: Sequence[Option]) -> None:
        self._options = options
        rows = [
            (index, example, features(example.request))
            for index, option in enumerate(options)
            for example in option.examples
        ]
        spread = Counter(feature for *_, found in rows for feature in found)
        self._rarity = {f: math.log((len(rows) + 1) / (n + 0.5)) for f, n in spread.items()}
        self._rows = [(index, example, self._vector(found)) for index, example, found in rows]
        self._weights = {feature: [0.0] * len(options) for feature in spread}
        self._train()

    def scores(self, text: str) -> dict[Option, float]:
        """Log-odds."""
        vector = self._vector(features(text))
        return dict(zip(self._options, self._logits(vector), strict=True))

    def is_strange(self, text: str) -> bool:
        """Whether the examples know too few of its words, as with another language."""
        words = [stem(token.key) for token in tokens(text)[:MOST_WORDS] if token.key[0] != "<"]
        return len(words) > 3 and 3 * sum(word in self._weights for word in words) <= len(words)

    def nearest(self, text: str, option: Option) -> list[Worked]:
        """The option's examples, the most alike first."""
        vector = self._vector(features(text))
        own = [
            (sum(weight * other.get(feature, 0) for feature, weight in vector.items()), example)
            for index, example, other in self._rows
            if self._options[index] is option
        ]
        return [example for _, example in sorted(own, key=lambda pair: -pair[0])]

    def _vector(self, found: Vector) -> Vector:
        """Unknown words dilute the known ones, so that a strange request gets no firm answer."""
        weighed = {f: weight * self._rarity.get(f, 3) for f, weight in found.items()}
        length = math.hypot(*weighed.values()) or 1
        return {f: weight / length for f, weight in weighed.items()}

    def _logits(self, vector: Vector) -> list[float]:
        known = [feature for feature in vector if feature in self._weights]
        values = [vector[feature] for feature in known]
        columns = zip(*(self._weights[feature] for feature in known), strict=True)
        return [sum(map(mul, values, column)) for column in columns] or [0.0] * len(self._options)

    def _train(self) -> None:
        rows, shuffle = list(self._rows), random.Random(0).shuffle
        for _ in range(EPOCHS):
            shuffle(rows)
            for wanted, _example, vector in rows:
                odds = list(map(math.exp, self._logits(vector)))
                total = sum(odds)
                for index, share in enumerate(odds):
                    error = (index == wanted) - share / total
                    if abs(error) > 0.04:
                        for feature, value in vector.items():
                            self._weights[feature][index] += RATE * error * value
