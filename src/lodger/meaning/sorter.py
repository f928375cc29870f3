"""Learns from labelled examples which label a text deserves, by kernel ridge regression.

Nearness alone goes by topic, so "is there milk on the list?" would be taken for "add milk".
"""

import re
import zlib
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from lodger.core.text import QUESTION_MARKS
from lodger.meaning.meaning import Meaning
from lodger.meaning.spelling import pieces_of

FloatArray = NDArray[np.float32]

_BUCKETS = 8192
_SPELLING_SHARE = 0.35  # beside meaning
_FORM_BUCKETS = 2048
_FORM_WEIGHT = 0.3
_RIDGE = 0.6
_SHARPNESS = 15  # turns scores into odds that come true about as often as they say


class Sorter:
    def __init__(self, meaning: Meaning, texts: Sequence[str], labels: Sequence[str]) -> None:
        self._meaning, self._labels = meaning, list(dict.fromkeys(labels))
        counts = _counts(texts)
        self._rarity = np.log(1 + len(texts) / (1 + counts.sum(axis=0)), dtype=np.float32)
        self._centre: FloatArray | None = None
        if meaning.ready:
            self._centre = np.array(meaning.remembered(texts, lasting=True)).mean(axis=0)
        self._examples = self._features(texts, counts)
        kernel = self._examples @ self._examples.T + _RIDGE * np.eye(len(texts))
        wanted = np.array(labels)[:, None] == np.array(self._labels)
        self._weights = np.linalg.solve(kernel, wanted)

    def sort(self, text: str) -> tuple[dict[str, float], list[float]]:
        """The odds of each label, and the text's nearness to each example."""
        nearness = self._examples @ self._features([text], _counts([text]))[0]
        odds = np.exp(_SHARPNESS * (nearness @ self._weights))
        return dict(zip(self._labels, (odds / odds.sum()).tolist(), strict=True)), nearness.tolist()

    def _features(self, texts: Sequence[str], counts: FloatArray) -> FloatArray:
        spelling, form = _unit(counts * self._rarity), _form(texts) * _FORM_WEIGHT
        if self._centre is None:
            return np.hstack([spelling, form])
        meaning = _unit(np.array(self._meaning.remembered(texts)) - self._centre)
        return np.hstack(
            [spelling * _SPELLING_SHARE**0.5, meaning * (1 - _SPELLING_SHARE) ** 0.5, form]
        )


def _counts(texts: Sequence[str]) -> FloatArray:
    counts = np.zeros((len(texts), _BUCKETS), np.float32)
    for row, text in enumerate(texts):
        words = ["^", *re.findall(r"\w+|\?", re.sub(r"\d+", "0", text.casefold()))]
        pairs = map(" ".join, pairwise(words))
        features = (*words, *pairs, *pieces_of(" ".join(words)))
        counts[row, [zlib.crc32(each.encode(errors="replace")) % _BUCKETS for each in features]] = 1
    return counts


def _form(texts: Sequence[str]) -> FloatArray:
    """How a text opens and ends tells a question from an order."""
    form = np.zeros((len(texts), _FORM_BUCKETS + 1), np.float32)
    for row, text in enumerate(texts):
        opening = "".join(re.findall(r"\w+", text.casefold())[:1]).encode(errors="replace")
        form[row, zlib.crc32(opening) % _FORM_BUCKETS] = 1
        form[row, -1] = text.rstrip().endswith(QUESTION_MARKS)
    return form


def _unit(rows: FloatArray) -> FloatArray:
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9
    return rows
