"""Chooses the option for one clause. The examples decide clear cases, and the model close ones."""

import math
import re
from collections import OrderedDict
from collections.abc import Sequence

from lodger.core.messages import Json
from lodger.core.model import Reply
from lodger.providers.guided.classifier import Classifier
from lodger.providers.guided.clauses import forbids, instruction, opening
from lodger.providers.guided.consult import Consultation
from lodger.providers.guided.describe import is_grounded
from lodger.providers.guided.options import Option
from lodger.providers.guided.relevance import relevance
from lodger.providers.guided.slots import Patterns
from lodger.providers.guided.words import (
    FILE,
    FOLDER,
    FUNCTION_WORDS,
    QUESTION_WORDS,
    QUOTE,
    TIME,
    URL,
    tokens,
    topics,
    word_set,
)

CLEAR_LEAD = 1.0  # log-odds by which an option must lead to need no vote
VOTE_WEIGHT = 0.4
CHAT_HANDICAP = 1.5  # a tiny model would rather name any tool than none, by about this much
UNSUPPORTED = 1.5  # taken from an option that a request resembles only in its small words
MOST_CANDIDATES = 3
LEAST_EVIDENCE = 2.5  # a score below this is no reason to use a tool
MAJOR = 20  # examples; a request that resembles none is put to a vote among such options
DOUBTFUL_FIT, CLEAR_FIT, SURE_FIT = -1.2, 0.8, 2.5  # of `relevance`
LONGEST_READ = 4000  # characters
_REMEMBERED = 256
_NOT_VERBS = word_set("every each tomorrow according using bear")
_ADVICE = re.compile(
    r"(?i)(?:how (?:do|can|would|should)|should|can|could) (?:i|one)\b|what (?:would|if)\b"
)
_ASKING = QUESTION_WORDS | word_set("is are was were does did has should")

Scores = dict[Option, float]


class Router:
    """Everything that is learnt from one set of tools and skills."""

    def __init__(self, options: Sequence[Option]) -> None:
        self.options = options
        self.chat = options[0]
        self.taught = any(option.taught for option in options[1:])
        learnt = [option for option in options if option.examples]
        self.classifier = Classifier(learnt if len(learnt) > 1 else [])
        self._openings = {o: {opening(e.request) for e in o.examples} for o in options}
        self._topics = {o: topics(" ".join(e.request for e in o.examples)) for o in options}
        words = set().union(*(self._openings[option] for option in options[1:]))
        # The words with which an order for some tool begins.
        self.openers = frozenset(filter(str.isalpha, words - FUNCTION_WORDS - _NOT_VERBS))
        self._patterns: dict[Option, Patterns] = {}
        # The plan is worked out anew at each step, and must not change half-way.
        self._votes: OrderedDict[tuple[str, tuple[Option, ...]], Option] = OrderedDict()

    def patterns(self, option: Option) -> Patterns:
        if option not in self._patterns:
            self._patterns[option] = Patterns(option)
        return self._patterns[option]

    def built_in(self, name: str) -> Option | None:
        return next((o for o in self.options if o.tool == name and o.examples), None)

    def scores(self, clause: str) -> Scores:
        """One scale for the options that examples teach and those that only describe themselves."""
        text = instruction(clause)
        if forbids(text):
            return {self.chat: 0}
        if not self.taught:
            fits = {option: relevance(clause[:LONGEST_READ], option) for option in self.options[1:]}
            return {self.chat: DOUBTFUL_FIT} | {
                o: 9 if _is_named(o, text) else fits[o] for o in fits
            }
        scores = self.classifier.scores(text)
        scores = {
            option: score - UNSUPPORTED * (not self._is_supported(option, text))
            for option, score in scores.items()
            if self._suits(option, text)
        }
        scores[self.chat] = max(scores[self.chat], LEAST_EVIDENCE)
        lead = max(scores.values())
        # What the examples make of a request that is for a tool which they don't know.
        idle = max(score for o, score in scores.items() if o.label in ("chat", "search_memory"))
        for option in self.options[1:]:
            if _is_named(option, text):
                scores[option] = lead + 2 * CLEAR_LEAD
            elif not option.built_in and (fit := relevance(text, option)) > DOUBTFUL_FIT:
                scores[option] = max(idle + fit, scores.get(option, -math.inf))
        return scores

    def _is_supported(self, option: Option, text: str) -> bool:
        keys = {token.key for token in tokens(text)}
        names_a_place = bool(keys & {FILE, FOLDER, URL})
        if option is self.chat:
            return not names_a_place
        if option.tool == "write_file":  # a file's name is no reason to replace it
            return bool(keys & ((self._openings[option] & self.openers) | {QUOTE, ":", "new"}))
        if option.tool == "memory" or names_a_place or TIME in keys:
            return True
        return not self._topics[option].isdisjoint(topics(text))

    def _suits(self, option: Option, text: str) -> bool:
        """A question never writes, schedules or forgets, advice runs nothing, and a remark
        never searches.
        """
        first, openings = opening(text), self._openings[option]
        if option.tool == "exec" and _ADVICE.match(text):
            return False
        if option.label == "search_memory":
            return first in openings or "?" in text
        return first not in _ASKING or not option.taught or bool(openings & _ASKING)

    def without_chat(self, clause: str, scores: Scores) -> Scores:
        """For a client that demands a call."""
        tools = {option: score for option, score in scores.items() if option.tool}
        return tools or {
            option: relevance(clause[:LONGEST_READ], option) for option in self.options[1:]
        }

    def plain_choice(self, clause: str) -> Option | None:
        """The option that the examples alone make clear."""
        scores = self.scores(clause)
        close = [
            option for option in scores if max(scores.values()) - scores[option] < 2 * CLEAR_LEAD
        ]
        return close[0] if len(close) == 1 else None

    def is_borne_out(self, clause: str, option: Option, args: Json, heard: str) -> bool:
        """A tool that fits only loosely is called if the user has given all that it needs."""
        given = [is_grounded(args[name], heard) for name in option.required]
        if all(given) or _is_named(option, clause[:LONGEST_READ]):
            return True
        return relevance(clause[:LONGEST_READ], option) >= (CLEAR_FIT if any(given) else SURE_FIT)

    async def choose(self, clause: str, scores: Scores, consultation: Consultation) -> Option:
        ranked = sorted(scores, key=lambda option: -scores[option])
        close = [o for o in ranked if scores[ranked[0]] - scores[o] < CLEAR_LEAD][:MOST_CANDIDATES]
        if self.taught and self.classifier.is_strange(clause) and ranked[0].built_in:
            close = [option for option in ranked if len(option.examples) >= MAJOR] or close
        if len(close) == 1 or not self.taught:
            return close[0]
        key = (clause, tuple(close))
        if key not in self._votes:
            votes = await self._vote(instruction(clause), close, consultation)
            self._votes[key] = max(close, key=lambda option: scores[option] + votes[option])
            if len(self._votes) > _REMEMBERED:
                self._votes.popitem(last=False)
        return self._votes[key]

    async def _vote(self, text: str, close: list[Option], consultation: Consultation) -> Scores:
        shots = []
        for rank in (1, 0) if len(close) <= MOST_CANDIDATES else (0,):
            for option in reversed(close):
                alike = self.classifier.nearest(text, option)
                requests = [*(example.request for example in alike[:2]), option.description[:200]]
                shots += [(request, option.label) for request in requests[rank : rank + 1]]
        labels = ", ".join(option.label for option in close)
        shots[0] = (f"Label each request as one of: {labels}.\n\n{shots[0][0]}", shots[0][1])
        distinct = len({option.label[:3] for option in close}) == len(close)
        reply = await consultation.ask(
            text, shots, max_tokens=1 if distinct else 12, top_logprobs=20 if distinct else 0
        )
        support = {option: _support(option.label, reply) for option in close}
        if self.chat in support and reply.logprobs:
            support[self.chat] += CHAT_HANDICAP
        return {option: VOTE_WEIGHT * odds for option, odds in support.items()}


def _is_named(option: Option, text: str) -> bool:
    """As in "use read_file" or "run the riddle skill"."""
    name = re.escape(option.name).replace(r"\-", "[- ]")
    pattern = rf"\b{name} (?:skill|tool)\b|\b(?:skill|tool) {name}\b"
    if "_" in option.name:
        pattern += rf"|\b(?:use|call|run) {name}\b"
    one_way = not option.fixed or "name" in option.fixed
    return (
        one_way
        and opening(text) not in ("what", "how", "why")
        and bool(re.search(pattern, text, re.I))
    )


def _support(label: str, reply: Reply) -> float:
    """The log-probability of a label; from a server that gives none, a guess from what was said."""
    label = label.lower()
    if not reply.logprobs:
        said = reply.text.strip(" \n\"'`*.").lower()
        return 0 if said and (label.startswith(said) or said.startswith(label)) else -4
    first = reply.logprobs[0]
    starts = [
        p for token, p in first.items() if token.strip() and label.startswith(token.strip().lower())
    ]
    return math.log(
        sum(map(math.exp, starts)) + math.exp(max(min(first.values(), default=0), -30)) / 2
    )
