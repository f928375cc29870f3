"""Whether what the model wrote stands in what it was given. It works alike in any script."""

import re
from collections.abc import Iterable

from lodger.core.stems import root
from lodger.store.terms import fold

_LETTERS = 4  # compared, since a word's ending changes with its place in a sentence
_MOST_WORDS = 30
_WORD = re.compile(r"[\u0e00-\U0003ffff](?<=\w)|\d+|[^\W\d_\u0e00-\U0003ffff]+")
_FIGURE = re.compile(r"\d(?:[\d,.]*\d)?")


def words(text: str) -> set[str]:
    return set(_WORD.findall(fold(text)))


def stems(text: str) -> set[str]:
    return {
        word.lstrip("0") or "0" if word.isdigit() else root(word, _LETTERS) for word in words(text)
    }


def telling(text: str) -> set[str]:
    """Its stems, less the short ones that any sentence has."""
    return {
        stem
        for stem in stems(text)
        if len(stem) == _LETTERS or not (stem.isascii() and stem.isalpha())
    }


def share(value: str, sources: Iterable[str]) -> float:
    """How much of the value the sources hold, from 0 to 1. Short words count for little."""
    wanted, known = stems(value), stems("\n".join(sources))
    weights = {
        stem: _LETTERS if stem.isdigit() else len(stem.encode()) ** 2 / _LETTERS for stem in wanted
    }
    total = sum(weights.values())
    return sum(weights[stem] for stem in wanted & known) / total if total else 0


def phrases(text: str, longest: int) -> list[str]:
    """Every run of up to that many words."""
    parts = text.split()[:_MOST_WORDS]
    runs = (parts[at : at + size] for at in range(len(parts)) for size in range(1, longest + 1))
    return list(filter(None, dict.fromkeys(" ".join(run).strip(",.;:!?\"“”'") for run in runs)))


def invented_figures(text: str, sources: Iterable[str]) -> list[str]:
    """Numbers of two digits or more that no source holds, however they are punctuated."""
    known = "\n".join(sources)
    whole = {re.sub(r"\D", "", figure).strip("0") for figure in _FIGURE.findall(known)}
    parts = stems(known)
    return [
        figure
        for figure in _FIGURE.findall(text)
        if len(figure) > 1
        and re.sub(r"\D", "", figure).strip("0") not in whole
        and not stems(figure) - {"00"} <= parts
    ]


def excerpt(text: str, wanted: str, room: int) -> str:
    """The first line and those most like `wanted`, in their order."""
    if len(text) <= room:
        return text.strip()
    lines = [line[: room // 2] for line in text.splitlines() if line.strip()]
    asked = stems(wanted)
    shared = [asked & stems(line) for line in lines]
    rarity = {stem: 1 / max(sum(stem in each for each in shared), 1) for stem in asked}
    order = sorted(
        range(len(lines)), key=lambda at: (at > 0, -sum(map(rarity.__getitem__, shared[at])))
    )
    kept = []
    for at in order:
        if (room := room - len(lines[at]) - 1) < 0:
            break
        kept.append(at)
    return "\n".join([*(lines[at] for at in sorted(kept)), f"(Only {len(kept)} lines of many.)"])
