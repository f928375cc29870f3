"""Ends a round. Code reports what was done; the model's own words are checked."""

import json
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from msgspec import structs

from lodger.core.events import Event, Recovered, Retract, Text
from lodger.core.messages import Json
from lodger.core.model import Request
from lodger.core.moves import Move
from lodger.core.record import Status, headline
from lodger.core.step import Decision, Shown, StepRules
from lodger.core.text import is_question
from lodger.guided.consultation import Consultation
from lodger.guided.grounding import excerpt, invented_figures, stems, telling
from lodger.guided.ranking import Ranking
from lodger.guided.rounds import Deed, Round
from lodger.guided.script import asking_for_words, asking_what_it_says
from lodger.guided.talk import ASK, CANNOT, DECLINED, REPLY
from lodger.recovery import claims, doubts, wording
from lodger.recovery.literals import unescape
from lodger.recovery.scene import Scene

NOT_POSSIBLE = "I have no tool for that, so it was not done."
NOT_APPROVED = "I didn't {deed}, since I was not given permission."
NOT_WANTED = "I didn't {deed}. If you do want that, tell me again."
UNTOUCHED = "I did nothing with {}."
SOURCE = "(From {}.)"
FAILED = "That didn't work. {reason}"
QUOTED_CHARS = 600
_STEP_SYNTAX = re.compile(r'\s*(?:<tool_call>|\{\s*"([\w.-]+)"\s*:|\[(?:Result|Failed):)')
# For a model that goes on writing moves. Told in words to stop, it repeats those words.
_ONLY_WORDS: Json = {
    "type": "object",
    "properties": {REPLY: {"type": "string"}},
    "required": [REPLY],
    "additionalProperties": False,
}
_DATA = re.compile(r"json|\{", re.IGNORECASE)
# It has no end if it was cut at a loop or a limit. A model that meant to close the object at
# once begins the string with that brace.
_WRAPPED = re.compile(
    r'\s*\{\s*"reply"\s*:\s*"[\s}]*+((?:[^"\\]|\\.)*+)(?:"\s*+\}?\s*+|\\)?', re.DOTALL
)
# No brackets: inside a string, recovery has not searched them for a call.
_BRACKET = re.compile(r"[{<\[]")


@dataclass
class _Draft:
    """The model sees a reply again as one text. The user gets code's part of it as the receipt."""

    history: list[str] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def say(self, words: str) -> None:
        self.history.append(words)
        self.words.append(words)

    def remark(self, remark: str, after: str = "") -> None:
        self.history.append(f"{after} ({remark})".strip())
        self.words += [after] if after else []
        if not any(said.startswith("Nothing") for said in self.remarks):  # once is enough
            self.remarks.append(remark)


@dataclass
class Replier:
    consultation: Consultation
    request: Request  # as the loop made it
    rules: StepRules
    rounds: Sequence[Round]
    moves: Mapping[str, Move]
    ranking: Ranking
    _draft: _Draft = field(default_factory=_Draft)

    async def end(self, ending: Json, wants_change: bool) -> tuple[str, Shown | None, Status]:
        this, draft = self.rounds[-1], self._draft
        if (schema := self.rules.schema) is not None:
            how = wording.SCHEMA.format(json.dumps(schema))
            after = asking_for_words(this, self.ranking, ending, how)
            decision = await self.consultation.in_words(after, self.rules, self._held(), schema)
            return decision.message.text, None, decision.status
        self._report_deeds()
        status: Status = "ok"
        before = len(draft.history)
        if CANNOT in ending:
            draft.remark(NOT_POSSIBLE, after=ending[CANNOT])
        elif ending.get(ASK):
            draft.say(ending[ASK])
        elif REPLY in ending or not before:
            status = await self._words(ending, stream=not before)
        if status == "ok" and not (self.rules.lent or self.request.background):
            self._add_remarks(ending, "\n\n".join(draft.history[before:]), wants_change)
        shown = Shown("\n\n".join(draft.words), tuple(draft.remarks))
        return "\n\n".join(draft.history), shown, status

    def _add_remarks(self, ending: Json, words: str, wants_change: bool) -> None:
        """Whatever the model said, and in whichever language, these say what is so."""
        this, draft = self.rounds[-1], self._draft
        if declined := ending.get(DECLINED):
            draft.remark(NOT_WANTED.format(deed=_named(declined)))
        elif any(self._move(deed).changes for deed in this.deeds):
            if left := [name for move in self.moves.values() for name in this.left_for(move)]:
                draft.remark(UNTOUCHED.format(", ".join(left[:3])))
        elif REPLY not in ending:
            if ASK in ending and not is_question(words):
                draft.remark(wording.UNCHANGED)
        elif self.ranking.sounds_like_order or wants_change:
            is_beyond = next(iter(self.ranking.odds)) == CANNOT
            draft.remark(NOT_POSSIBLE if is_beyond else wording.UNCHANGED)
        else:
            if source := self._source(words):
                draft.say(source)
            doubt = doubts.doubt(words, Scene(self.request, self.rules))
            if doubt and not draft.remarks:
                draft.remarks.append(doubt.remark)

    def _source(self, words: str) -> str:
        this = self.rounds[-1]
        news = stems(words) - stems(this.message.text)
        sources = {d.subject: len(news & stems(d.result.text)) for d in this.glanced if d.ok}
        named = [d for d in this.glanced if d.ok and d.subject in this.message.text]
        if named and not this.deeds and self.ranking.seeks and not any(sources.values()):
            text = excerpt(named[0].result.text, this.message.text, QUOTED_CHARS)
            return f"{named[0].subject}:\n" + textwrap.indent(text, "> ")  # it said nothing of it
        best = max(sources, key=sources.__getitem__, default="")
        is_known = best in this.message.text or best in words
        return "" if is_known or this.deeds or sources[best] < 2 else SOURCE.format(best)

    def _report_deeds(self) -> None:
        """In the tools' own words. A failure that a later step got round is left out."""
        # A message that arrives mid-turn begins a round, and leaves the one before unanswered.
        unanswered = list(takewhile(lambda each: each.reply is None, reversed(self.rounds)))
        deeds = [] if self.rules.lent else [d for each in unanswered[::-1] for d in each.deeds]
        draft = self._draft
        for at, deed in enumerate(deeds):
            move, result = self._move(deed), deed.result
            later = [d for d in deeds[at + 1 :] if d.verb == deed.verb or not move.changes]
            if deed.ok and (move.is_reported or result.final or result.relayed):
                (draft.history.append if claims.is_reported(result) else draft.say)(result.text)
            elif result.status == "denied":
                draft.history.append(NOT_APPROVED.format(deed=_named(deed.move)))
            elif not deed.ok and not later:
                draft.say(FAILED.format(reason=result.text))

    def _move(self, deed: Deed) -> Move:
        return self.moves.get(deed.verb) or Move(deed.verb)

    async def _words(self, ending: Json, stream: bool) -> Status:
        after = asking_for_words(self.rounds[-1], self.ranking, ending)
        rules = StepRules(lent=self.rules.lent, quoted=self.rules.quoted)
        is_to_show, schema = self._was_ordered_to_show(), None
        for _ in range(2):
            gate = self._held(stream and not is_to_show)
            decision = self._unwrapped(await self.consultation.in_words(after, rules, gate, schema))
            if is_to_show and not self._draws_on_findings(decision.message.text):
                self.consultation.emit(Recovered("findings_ignored"))
                after, is_to_show = asking_what_it_says(self.rounds[-1]), False
            elif self._is_step(decision.message.text):
                self.consultation.emit(Recovered("move_in_reply"))
                schema = _ONLY_WORDS
            else:
                self._say_checked(decision)
                return decision.status
        turn = self.request.messages[self.rules.turn_start :]
        self._draft.say(wording.honest_line("unwanted_call", turn))
        return "format_error"

    def _unwrapped(self, decision: Decision) -> Decision:
        """After so many moves, a model may write its answer as one too."""
        wrapped = _WRAPPED.fullmatch(decision.message.text)
        words = unescape(wrapped[1]).strip() if wrapped else ""
        if not any(map(str.isalnum, words)) or _BRACKET.search(words):
            return decision
        self.consultation.emit(Recovered("reply_unwrapped"))
        return structs.replace(decision, message=structs.replace(decision.message, text=words))

    def _was_ordered_to_show(self) -> bool:
        """A question may rightly get a "no", which repeats nothing of what was read."""
        this = self.rounds[-1]
        has_read = any(deed.ok for deed in (*this.glanced, *this.deeds))
        return self.ranking.seeks and has_read and not is_question(this.message.text)

    def _draws_on_findings(self, words: str) -> bool:
        this = self.rounds[-1]
        return bool(telling(words) & (telling("\n".join(this.findings)) - stems(this.message.text)))

    def _is_step(self, text: str) -> bool:
        found = _STEP_SYNTAX.match(text)
        may_be_data = _DATA.search(self.rounds[-1].message.text) is not None
        return found is not None and not (found[1] and may_be_data and found[1] not in self.moves)

    def _say_checked(self, decision: Decision) -> None:
        text, this, draft = decision.message.text, self.rounds[-1], self._draft
        if self.rules.lent or decision.status != "ok":
            draft.say(text)
        elif claim := claims.false_claim(text, Scene(self.request, self.rules)):
            self.consultation.emit(Recovered("claim_corrected"))
            text, shown = claims.corrected(text, claim)
            draft.history.append(text)
            draft.words += filter(None, [shown.words])
            draft.remarks += shown.remarks
        else:
            draft.say(text)
            sources = [message.text for message in self.request.messages] + this.findings
            has_sources = this.deeds or this.glanced or this.news
            if has_sources and (figures := invented_figures(text, sources)):
                self.consultation.emit(Recovered("figure_unsourced"))
                draft.remark(wording.UNSOURCED.format(", ".join(figures[:3])))

    def _held(self, stream: bool = False) -> "_ReplyStream":
        return _ReplyStream(self.consultation, stream)


def _named(move: Json) -> str:
    verb, subject = next(iter(move.items()))
    return f"{verb} {headline(subject)}".strip() if isinstance(subject, str) else f"use {verb}"


class _ReplyStream:
    """Streams a reply, unless it begins as a move does."""

    def __init__(self, consultation: Consultation, is_open: bool) -> None:
        self._emit, self._is_open, self._begun = consultation.emit, is_open, False

    def __call__(self, event: Event) -> None:
        if isinstance(event, Text) and not self._begun and event.text.strip():
            self._begun = True
            self._is_open &= event.text.lstrip()[0] not in "{[<"
        if self._is_open or not isinstance(event, Text | Retract):
            self._emit(event)
