"""Goes up the ladder of `rungs.py` until a reply is usable, or no rung is left.

A `Climb` does no I/O. It is told of each reply or error, and says what to ask next or what the step
has come to. Each rung is used a fixed number of times, so every climb ends.
"""

from collections import Counter
from typing import NamedTuple

from msgspec.structs import replace

from lodger.core.messages import AssistantMessage, UserMessage
from lodger.core.model import Reply, Request
from lodger.core.record import Status
from lodger.core.step import Shown, StepRules
from lodger.core.text import storable
from lodger.recovery import claims, wording
from lodger.recovery.circles import circle
from lodger.recovery.plain import read_plainly
from lodger.recovery.reading import Reading, Trouble, read
from lodger.recovery.rungs import (
    LADDER,
    MAX_CONTINUATIONS,
    Attempt,
    may_vary,
    nudged,
    without_tools,
)
from lodger.recovery.scene import Scene


class StepOutcome(NamedTuple):
    message: AssistantMessage
    status: Status = "ok"
    summary: str = ""
    model: str = ""
    shown: Shown | None = None


# A reply with only these is still given, once no rung is left.
_BLEMISHES: frozenset[Trouble] = frozenset(
    {"cut_answer", "announced", "false_claim", "unbacked", "no_call"}
)


class Climb:
    """One step's way up the ladder. Send `request`; while `outcome` is None, send it again."""

    def __init__(self, request: Request, rules: StepRules, has_fallback: bool) -> None:
        self.scene = Scene(request, rules)
        self.has_fallback = has_fallback
        self.attempts: list[Attempt] = []
        self.recoveries: list[str] = []
        self.outcome: StepOutcome | None = None
        self.begun = ""  # the answer that `request` asks the model to go on with
        self._used: Counter[str] = Counter()
        watched = rules.recover and request.tool_choice == "auto" and request.tools
        self.circle = circle(self.scene.turn) if watched else None
        self.request = self.first = self._opening(request)

    @property
    def told_to_speak(self) -> bool:
        return any(self._used[name] for name in ("toolless_nudge", "format_nudge"))

    def replied(self, reply: Reply) -> None:
        if not self.scene.rules.recover:
            message, status = read_plainly(reply)
            self.outcome = StepOutcome(message, status, model=reply.model)
            return
        reading = read(reply, self.request, self.scene, self.begun)
        if self.circle and self.circle.goes_on_with(reading.calls):
            reading = Reading(troubles=["circle"], notes=["the same calls again, after a warning"])
        elif (
            self._used["call_correction"] and reading.quotes and self._has_nothing_to_quote(reading)
        ):
            reading = Reading(troubles=["bad_call"], notes=["a call for show, after a correction"])
        self.recoveries += dict.fromkeys(reading.repairs)
        self.attempts.append(Attempt(self.request, reply, reading))
        if self.begun and reading.written == self.begun.strip():
            self._used["answer_continued"] = MAX_CONTINUATIONS  # it has nothing to add
        self._go_up(self.attempts[-1])

    def failed(self, error: str) -> None:
        """The request ended in a model error, which the transport has already retried."""
        if self.attempts and self.request.use_fallback:
            self._go_up(self.attempts[-1])
        elif any(attempt.reading.text for attempt in self.attempts):
            self._end(self.attempts[-1])
        else:
            cause = storable(error).strip() or "The model failed."
            line = f"{cause} {wording.work_done(self.scene.turn)}"
            self.outcome = StepOutcome(AssistantMessage(line.strip()), "model_error")

    def _has_nothing_to_quote(self, reading: Reading) -> bool:
        """A model that was told to call properly is trying again, however it words that."""
        return not (reading.calls or reading.troubles or self.scene.restrictive)

    def _opening(self, request: Request) -> Request:
        if self.circle is None:
            return request
        if self.circle.kind == "hopeless":
            self._take("toolless_nudge")
            return without_tools(self, request, "", wording.SPEAK)
        self._take("circle_warning")
        repeats = self.circle.kind == "repeats"
        return nudged(request, "", wording.GOING_IN_CIRCLES if repeats else wording.KEEPS_FAILING)

    def _go_up(self, last: Attempt) -> None:
        if "silence" in last.reading.troubles and self.recoveries[-1:] == ["tool_reminder"]:
            self._end(self.attempts[-2])  # a mere doubt must not cost the answer
            return
        if last.request.use_fallback and last.reading.troubles and not last.reading.text:
            # A fallback that adds nothing leaves the main model's prose to be worked on.
            last = next((a for a in self.attempts if "bad_format" in a.reading.troubles), last)
        for trouble in last.reading.troubles:
            for rung in LADDER:
                if trouble in rung.cures and self._used[rung.name] < rung.times and rung.when(self):
                    self.begun = self.begun if trouble == "cut_answer" else ""
                    self.request = rung.ask(self, last)
                    self._take(rung.name)
                    return
        self._end(last)

    def _take(self, name: str) -> None:
        self._used[name] += 1
        self.recoveries.append(name)

    def _end(self, last: Attempt) -> None:
        """No rung is left: the reply as it is, else the best text so far, else the honest line."""
        troubles = last.reading.troubles
        if _BLEMISHES.issuperset(troubles) or (troubles == ["rambling"] and not may_vary(self)):
            self._give(last, "ok")
            return
        best = next((each for each in reversed(self.attempts) if each.reading.text), None)
        if best and "bad_format" in best.reading.troubles:
            self.recoveries.append("best_text")
            self._give(best, "format_error")
            return
        text = self._mended(best.reading)[0] if best else ""
        self.recoveries.append("honest_line")
        line = wording.honest_line(troubles[-1], self.scene.turn)
        status: Status = "model_error" if troubles == ["refusal"] else "format_error"
        message = AssistantMessage(f"{text}\n\n{line}".strip())
        self.outcome = StepOutcome(message, status, model=last.reply.model)

    def _mended(self, reading: Reading) -> tuple[str, Shown | None]:
        text, is_ours = reading.text, not self.scene.rules.lent
        if reading.loop:
            self.recoveries.append("rambling_cut")
        if reading.claim:
            self.recoveries.append("claim_corrected")
            return claims.corrected(text, reading.claim)
        if "cut_answer" in reading.troubles and is_ours:
            text = f"{text}\n\n{wording.CUT_SHORT}"
        # A nudge may have changed the words, but not what was left undone.
        readings = [each.reading for each in reversed(self.attempts) if not reading.calls]
        remarks = [each.doubt.remark for each in readings if each.doubt and each.doubt.lasts][:1]
        remarks = [reading.doubt.remark] if reading.doubt else remarks
        if not remarks and any(each.claim for each in readings) and not self.scene.has_acted:
            remarks = [wording.UNCHANGED]
        if reading.loop and reading.loop.is_afterthought and self.first.offered and is_ours:
            remarks.append(wording.RAMBLING_CUT)
        return text, Shown(text, tuple(remarks)) if remarks else None

    def _give(self, attempt: Attempt, status: Status) -> None:
        reply, reading = attempt.reply, attempt.reading
        text, shown = self._mended(reading)
        message = AssistantMessage(text, reading.calls, storable(reply.reasoning), reply.opaque)
        self.outcome = StepOutcome(message, status, reading.summary, reply.model, shown)


def without_warning(request: Request) -> Request:
    """The request as the loop made it, before a climb opened it with a word about circles."""
    last = request.messages[-1] if request.messages else None
    if not isinstance(last, UserMessage) or last.origin != "lodger":
        return request
    if not last.text.startswith((wording.GOING_IN_CIRCLES, wording.KEEPS_FAILING, wording.SPEAK)):
        return request
    return replace(request, messages=request.messages[:-1], tool_choice="auto")
