"""Ends a round. Code reports what was done; the model's own words are checked."""

import json
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from lodger.core.events import Event, Recovered, Retract, Text
from lodger.core.messages import Json, UserMessage
from lodger.core.model import Request
from lodger.core.moves import Move
from lodger.core.record import Status, headline
from lodger.core.step import Decision, StepRules
from lodger.guided.consultation import Consultation
from lodger.guided.grounding import excerpt, invented_figures, is_question, stems
from lodger.guided.ranking import Ranking
from lodger.guided.rounds import Deed, Round
from lodger.guided.script import asking_for_words
from lodger.guided.talk import ASK, CANNOT, DECLINED, REPLY
from lodger.recovery import claims, wording
from lodger.recovery.scene import Scene

NOT_POSSIBLE = "(I have no tool for that, so it was not done.)"
NOT_APPROVED = "I didn't {deed}, since I was not given permission."
NOT_WANTED = "(I didn't {deed}. If you do want that, tell me again.)"
SOURCE = "(From {}.)"
FAILED = "That didn't work. {reason}"
UNCHANGED = "(Nothing was changed.)"
UNSOURCED = "(I could not find {figures} in what I looked at, so don't rely on it.)"
NO_JSON = "Say that again as a plain sentence, with no brackets."
QUOTED_CHARS = 600
_STEP_SYNTAX = re.compile(r'\s*(?:<tool_call>|\{\s*"([\w.-]+)"\s*:|\[(?:Result|Failed):)')
_DATA = re.compile(r"json|\{", re.IGNORECASE)


@dataclass
class Replier:
    consultation: Consultation
    request: Request  # as the loop made it
    rules: StepRules
    rounds: Sequence[Round]
    moves: Mapping[str, Move]
    ranking: Ranking

    async def end(self, ending: Json, wants_change: bool) -> tuple[str, Status]:
        this = self.rounds[-1]
        if (schema := self.rules.schema) is not None:
            how = wording.SCHEMA.format(json.dumps(schema))
            after = asking_for_words(this, self.ranking, ending, how)
            decision = await self.consultation.in_words(after, self.rules, self._held(), schema)
            return decision.message.text, decision.status
        parts = self._receipts()
        status: Status = "ok"
        if CANNOT in ending:
            parts.append(f"{ending[CANNOT]} {NOT_POSSIBLE}".strip())
        elif ending.get(ASK):
            parts.append(ending[ASK])
        elif REPLY in ending or not parts:
            words, status = await self._words(ending, stream=not parts)
            parts.append(words)
        if status == "ok" and not (self.rules.lent or self.request.background):
            parts += self._remarks(ending, parts[-1], wants_change)
        return "\n\n".join(parts), status

    def _remarks(self, ending: Json, words: str, wants_change: bool) -> list[str]:
        """Whatever the model said, and in whichever language, these say what is so."""
        this = self.rounds[-1]
        if declined := ending.get(DECLINED):
            return [NOT_WANTED.format(deed=_named(declined))]
        if any(self._move(deed).changes for deed in this.deeds):
            return []
        if REPLY not in ending:
            return [UNCHANGED] if ASK in ending and not is_question(words) else []
        if self.ranking.sounds_like_order or wants_change:
            return [NOT_POSSIBLE if next(iter(self.ranking.odds)) == CANNOT else UNCHANGED]
        news = stems(words) - stems(this.message.text)
        sources = {d.subject: len(news & stems(d.result.text)) for d in this.glanced if d.ok}
        named = [d for d in this.glanced if d.ok and d.subject in this.message.text]
        if named and not this.deeds and self.ranking.seeks and not any(sources.values()):
            text = excerpt(named[0].result.text, this.message.text, QUOTED_CHARS)
            return [f"{named[0].subject}:\n" + textwrap.indent(text, "> ")]  # it said nothing of it
        best = max(sources, key=sources.__getitem__, default="")
        is_known = best in this.message.text or best in words
        return [] if is_known or this.deeds or sources[best] < 2 else [SOURCE.format(best)]

    def _receipts(self) -> list[str]:
        """In the tools' own words. A failure that a later step got round is left out."""
        # A message that arrives mid-turn begins a round, and leaves the one before unanswered.
        unanswered = list(takewhile(lambda each: each.reply is None, reversed(self.rounds)))
        deeds = [] if self.rules.lent else [d for each in unanswered[::-1] for d in each.deeds]
        lines = []
        for at, deed in enumerate(deeds):
            move = self._move(deed)
            later = [d for d in deeds[at + 1 :] if d.verb == deed.verb or not move.changes]
            if deed.ok and (move.is_reported or deed.result.final or deed.result.relayed):
                lines.append(deed.result.text)
            elif deed.result.status == "denied":
                lines.append(NOT_APPROVED.format(deed=_named(deed.move)))
            elif not deed.ok and not later:
                lines.append(FAILED.format(reason=deed.result.text))
        return lines

    def _move(self, deed: Deed) -> Move:
        return self.moves.get(deed.verb) or Move(deed.verb)

    async def _words(self, ending: Json, stream: bool) -> tuple[str, Status]:
        after = asking_for_words(self.rounds[-1], self.ranking, ending)
        rules = StepRules(lent=self.rules.lent, quoted=self.rules.quoted)
        for _ in range(2):
            decision = await self.consultation.in_words(after, rules, self._held(stream))
            if not self._is_step(decision.message.text):
                return self._checked(decision), decision.status
            self.consultation.emit(Recovered("move_in_reply"))
            after += [decision.message, UserMessage(NO_JSON)]
        turn = self.request.messages[self.rules.turn_start :]
        return wording.honest_line("unwanted_call", turn), "format_error"

    def _is_step(self, text: str) -> bool:
        found = _STEP_SYNTAX.match(text)
        may_be_data = _DATA.search(self.rounds[-1].message.text) is not None
        return found is not None and not (found[1] and may_be_data and found[1] not in self.moves)

    def _checked(self, decision: Decision) -> str:
        text, this = decision.message.text, self.rounds[-1]
        if self.rules.lent or decision.status != "ok":
            return text
        if claim := claims.false_claim(text, Scene(self.request, self.rules)):
            self.consultation.emit(Recovered("claim_corrected"))
            return claims.corrected(text, claim)
        sources = [message.text for message in self.request.messages] + this.findings
        if (this.deeds or this.glanced) and (figures := invented_figures(text, sources)):
            self.consultation.emit(Recovered("figure_unsourced"))
            return f"{text}\n\n{UNSOURCED.format(figures=', '.join(figures[:3]))}"
        return text

    def _held(self, stream: bool = False) -> "_Gate":
        return _Gate(self.consultation, stream)


def _named(move: Json) -> str:
    verb, subject = next(iter(move.items()))
    return f"{verb} {headline(subject)}".strip() if isinstance(subject, str) else f"use {verb}"


class _Gate:
    """Streams a reply, unless it begins as a move does."""

    def __init__(self, consultation: Consultation, is_open: bool) -> None:
        self._emit, self._is_open, self._begun = consultation.emit, is_open, False

    def __call__(self, event: Event) -> None:
        if isinstance(event, Text) and not self._begun and event.text.strip():
            self._begun = True
            self._is_open &= event.text.lstrip()[0] not in "{[<"
        if self._is_open or not isinstance(event, Text | Retract):
            self._emit(event)
