"""Values for a tiny model to choose from, since it copies its examples when left to write."""

import re
from collections import Counter, defaultdict

from lodger.providers.guided.bank import Worked
from lodger.providers.guided.clauses import opening
from lodger.providers.guided.options import Option
from lodger.providers.guided.words import (
    FILE,
    FOLDER,
    QUOTE,
    URL,
    mentions,
    tokens,
    topics,
    unquoted,
    without_places,
)

COMMON = 4  # a word, such as "server", that goes with this many values tells none apart
_FILLER = topics("much many currently right check show see let system computer box left moment")
MOST_TOKENS = 30  # a longer request has too many phrases for a grammar
_MOSTLY = 0.85
_SHAPES = (FILE, FOLDER, URL, QUOTE)


def phrases(clause: str, option: Option, name: str) -> list[str]:
    """Every run of the user's words, for an argument that the examples take from theirs."""
    given = [example for example in option.examples if example.args.get(name)]
    own = [s for e in given for s in e.spans if s.name == name and not s.described]
    found = tokens(clause)
    if not own or len(own) < _MOSTLY * len(given) or len(found) > MOST_TOKENS:
        return []
    runs = (clause[a.start : b.end] for i, a in enumerate(found) for b in found[i:])
    return list(dict.fromkeys(map(unquoted, runs)))


def borrowed(clause: str, alike: list[Worked], name: str) -> str | None:
    """The value of examples that ask the same thing, such as the command that shows the disk.

    Between them they must use every word that sets the request apart from the other examples.
    """
    about: defaultdict[str, set[str]] = defaultdict(set)
    for example in alike:
        about[_kind(example, name)] |= topics(without_places(example.request))
    spread = Counter(topic for words in about.values() for topic in words)
    telling = {t for t in topics(without_places(clause)) - _FILLER if spread[t] < COMMON}
    same = (example for example in alike if telling and telling <= about[_kind(example, name)])
    adapted = (_adapted(clause, example, name) for example in same)
    return next(filter(None, adapted), None) or _with_other_word(clause, alike[0], name)


def _with_other_word(clause: str, example: Worked, name: str) -> str | None:
    """For a request that differs from the example in one word, such as what to search for."""
    theirs, ours = _words(example.request), _words(clause)
    if not theirs or not ours or mentions(clause, *_SHAPES):
        return None
    command, *rest = str(example.args.get(name)).split(" ")
    if theirs[-1] not in rest or not topics(" ".join(ours[:-1])) <= topics(example.request):
        return None
    is_new = len(ours) > 2 and topics(ours[-1]) - topics(example.request)
    swapped = (ours[-1] if word == theirs[-1] else word for word in rest)
    return " ".join([command, *swapped]) if is_new else None


def _words(text: str) -> list[str]:
    return re.findall(r"\w[\w-]*", text)


def _kind(example: Worked, name: str) -> str:
    return without_places(str(example.args.get(name))).strip(" ./")


def _adapted(clause: str, example: Worked, name: str) -> str | None:
    """With the user's files in place of the example's; None if more than those would differ."""
    value = example.args.get(name)
    theirs, ours = mentions(example.request, *_SHAPES), mentions(clause, *_SHAPES)
    if not isinstance(value, str) or any(span.name == name for span in example.spans):
        return None
    if len(theirs) != len(ours) or not all(re.fullmatch(r"\w[\w./-]*", word) for word in ours):
        return None
    if len(ours) > 1 and opening(clause) != opening(example.request):
        return None  # their order may mean something else
    swaps = dict(zip(theirs, ours, strict=True))
    words = value.split(" ")
    rest = " ".join(word for word in words if word not in swaps)
    particular = (topics(rest) & topics(example.request)) - topics(clause)
    if particular or not swaps.keys() <= set(words):
        return None
    return " ".join(swaps.get(word, word) for word in words)
