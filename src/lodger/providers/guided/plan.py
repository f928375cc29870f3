"""Turns a message into steps, and sees from the calls made so far which step is next.

Nothing is kept between requests: the plan follows from the message, and progress from the history.
"""

import math
import re
from dataclasses import dataclass, field

from lodger.providers.guided import clauses, referents
from lodger.providers.guided.consult import Consultation
from lodger.providers.guided.options import DISPATCH, FINDER, Option
from lodger.providers.guided.router import Router, Scores
from lodger.providers.guided.scene import Done, Turn
from lodger.providers.guided.words import (
    FILE,
    FOLDER,
    URL,
    mentions,
    tokens,
    topics,
    without_places,
    word_set,
)

REPORT_BIAS = 3.0  # "... and tell me the rent" is about what the step before has found
SECOND_CHOICE = 2.5  # how far behind an option may be for a nudge to revive it
PROSE_SKILLS = frozenset({"joke", "summarize", "translate"})  # the model can do these mid-task
_POSTPONING = frozenset({"schedule", "spawn_subagent"})  # what follows belongs to their task
_LOOSE_FILE = re.compile(r"\b(?:file|folder|directory)\b")
_ONLY_NAMES = topics("create make edit update modify new file called named text")
_LOOKING = word_set("find see look figure work")
_ATTACHED = "(Attached: "
_INSTRUCTIONS = "Follow these instructions now."


@dataclass
class Step:
    option: Option
    clause: str
    place: str = ""  # a file or address to read, where code has chosen it
    groundwork: bool = False  # it only fetches what the next step needs
    leading: tuple[str, ...] = ()  # clauses before it that need no tool, such as "make up a poem"
    attempts: list[Done] = field(default_factory=list)

    @property
    def finished(self) -> bool:
        return bool(self.attempts) and self.attempts[-1].ok


@dataclass
class Plan:
    steps: list[Step]
    asks_more: bool = False  # it ends in a clause that only prose can answer

    @property
    def next(self) -> Step | None:
        return next((step for step in self.steps if not step.finished), None)


class Planner:
    def __init__(self, router: Router, consultation: Consultation, turn: Turn) -> None:
        self._router, self._consultation, self._turn = router, consultation, turn

    async def plan(self) -> Plan:
        parts = [part for message in self._turn.asked for part in self._split(message.text)]
        plan = await self._steps(parts)
        if all(step.option.tool in (DISPATCH, "read_file") for step in plan.steps):
            plan.steps[:0] = self._attachments()
        plan.steps += self._instructed()
        if not plan.steps and parts and (revived := self._revived(parts[-1])):
            plan = Plan([Step(revived, parts[-1])])
        _tick_off(plan.steps, self._turn.done)
        return plan

    def _split(self, text: str) -> list[str]:
        if not self._router.taught:
            return [text]
        parts = clauses.split(text, self._router.openers)
        return [referents.with_its_file(parts[0], self._consultation.earlier), *parts[1:]]

    def _attachments(self) -> list[Step]:
        """A file that comes with the message is what it is about."""
        if any(message.images for message in self._turn.asked):
            return []
        notes = "\n".join(line for line in self._turn.notes if line.startswith(_ATTACHED))
        return self._reads(self._turn.text, mentions(notes, FILE))

    async def _steps(self, parts: list[str]) -> Plan:
        steps: list[Step] = []
        leading: list[str] = []
        for index, clause in enumerate(parts):
            is_last = index == len(parts) - 1
            if not is_last and self._is_remark(clause):
                leading.append(clause)
                continue
            option = await self._route(clause, follows=bool(steps))
            option, clause = self._with_real_names(option, clause)
            if option.tool == "schedule" and leading and self._is_remark(leading[-1]):
                clause = f"{leading.pop()} {clause}"  # "My train is at six. Remind me."
            before = steps[-1] if steps else None
            if before and _only_shows_page(before, option, clause):
                leading.append(clause)
            elif before and before.option.tool in _POSTPONING and option.tool not in _KEPT_APART:
                before.clause = f"{before.clause.rstrip('.')} and {clause}"
            elif not option.tool:
                leading.append(clause)
            elif option.tool == DISPATCH and option.name in PROSE_SKILLS and not is_last:
                steps += self._reads(clause, mentions(clauses.instruction(clause), FILE, URL))
                leading.append(clause)  # as a skill, its output would end the turn
            else:
                if not leading and before and _looks_something_up(before):
                    leading.append(before.clause)  # "it" is what was looked up, not the whole text
                steps += self._with_groundwork(Step(option, clause, leading=tuple(leading)))
                leading = []
        return Plan(steps, asks_more=bool(leading))

    def _is_remark(self, clause: str) -> bool:
        """Such as "My PIN is 1234." before "Remember that.", or "Edit a.txt" before how."""
        orders = self._router.openers | clauses.REPORTING
        words = [token.key for token in tokens(clauses.instruction(clause))]
        verbs = words[:1] if words[:1] in _SUBJECTS else words
        only_names = FILE in words and topics(without_places(clause)) <= _ONLY_NAMES
        return only_names or ("?" not in clause and URL not in words and orders.isdisjoint(verbs))

    def _scores(self, clause: str) -> Scores:
        scores = self._router.scores(clause)
        for path in referents.named_in(clause, self._turn.known_paths):
            spelt = self._router.scores(referents.spelt_out(clause, path))
            scores |= {
                o: s
                for o, s in spelt.items()
                if "path" in o.properties and s > scores.get(o, s - 1)
            }
        if any(done.call.name == FINDER for done in self._turn.done):
            scores = {option: score for option, score in scores.items() if option.tool != FINDER}
        if self._consultation.request.tool_choice == "required":
            return self._router.without_chat(clause, scores)
        return scores

    async def _route(self, clause: str, follows: bool) -> Option:
        chat, scores = self._router.chat, self._scores(clause)
        reports = clauses.opening(clause) in clauses.REPORTING | _LOOKING
        loosely = referents.named_in(clause, self._turn.known_paths)
        names_more = mentions(clause, FILE, FOLDER, URL) or (loosely and _LOOSE_FILE.search(clause))
        if follows and reports and chat in scores and not names_more:
            scores[chat] += math.inf if clauses.opening(clause) in _LOOKING else REPORT_BIAS
            option = max(scores, key=lambda option: scores[option])
            return chat if option.tool in ("read_file", "memory", "list_dir") else option
        option = await self._router.choose(clause, scores, self._consultation)
        already_recalled = option.label == "search_memory" and self._turn.recalled(clause)
        return chat if already_recalled else option

    def _with_real_names(self, option: Option, clause: str) -> tuple[Option, str]:
        """ "My shopping list" becomes shopping.txt. A file so named is added to, not replaced."""
        named = referents.named_in(clause, self._turn.known_paths)
        fitting = [path for path in named if path.endswith("/") == (option.tool == "list_dir")]
        if len(fitting) != 1 or not option.taught or "path" not in option.properties:
            return option, clause
        clause = referents.spelt_out(clause, fitting[0])
        if option.tool == "write_file" and (editor := self._router.built_in("edit_file")):
            spans, _ = self._router.patterns(option).read(clause) or ((), {})
            for span in spans:
                if span.name == "content" and not span.described:
                    return editor, f"Add {clause[span.start : span.end]} to {fitting[0]}"
        return option, clause

    def _with_groundwork(self, step: Step) -> list[Step]:
        """Whatever a step draws on is read first; each of several files gets a step of its own."""
        option = step.option
        places = mentions(clauses.instruction(step.clause), FILE, URL)
        if not option.taught:
            return [step]
        if option.tool in ("read_file", "web_fetch") and len(places) > 1:
            return [Step(s.option, s.clause, s.place) for s in self._reads(step.clause, places)]
        if option.tool == "edit_file" and (reader := self._router.built_in("read_file")):
            return [Step(reader, step.clause, groundwork=True, leading=step.leading), step]
        if option.tool == "write_file" and not self._is_dictated(step):
            files = mentions(clauses.instruction(step.clause), FILE)
            step.place = target_of(step.clause, files)
            return [*self._reads(step.clause, [p for p in places if p != step.place]), step]
        if option.name == "translate" and ":" not in step.clause.replace("://", ""):
            return [*self._reads(step.clause, places), step]
        return [step]

    def _is_dictated(self, step: Step) -> bool:
        spans, _ = self._router.patterns(step.option).read(step.clause) or ((), {})
        return bool(spans) and not any(
            span.described or referents.draws_on_a_file(step.clause[span.start : span.end])
            for span in spans
        )

    def _reads(self, clause: str, places: list[str]) -> list[Step]:
        readers = (
            (self._router.built_in("web_fetch" if mentions(place, URL) else "read_file"), place)
            for place in places[: clauses.MOST_CLAUSES]
        )
        return [Step(reader, clause, place, groundwork=True) for reader, place in readers if reader]

    def _instructed(self) -> list[Step]:
        """The steps that a skill's instructions spell out. No other result can add a step."""
        steps = []
        for done in self._turn.done:
            result = done.result
            loaded = result.name == DISPATCH and result.text.startswith(_INSTRUCTIONS)
            if not loaded or result.untrusted or result.final or not done.ok:
                continue
            body = result.text.removeprefix(_INSTRUCTIONS).partition("\n\nThe request: ")[0]
            lines = [line for line in body.splitlines() if line.strip()]
            for clause in (part for line in lines[:40] for part in self._split(line)):
                option = self._router.plain_choice(clause)
                ordered = clauses.opening(clause) in self._router.openers
                if ordered and option and option.tool not in ("", DISPATCH):
                    steps += self._with_groundwork(Step(option, clause))
        return steps[: clauses.MOST_CLAUSES]

    def _revived(self, clause: str) -> Option | None:
        """Recovery has caught the model claiming a deed, and names the tool that does it."""
        nudge = self._consultation.turn.messages[-1] if self._consultation.turn.nudged else None
        wanted = re.search(r"\bUse the (\w+) tool\b", nudge.text) if nudge else None
        if not wanted:
            return None
        scores = self._scores(clause)
        near = [o for o in scores if max(scores.values()) - scores[o] < SECOND_CHOICE]
        return max((o for o in near if o.tool == wanted[1]), key=lambda o: scores[o], default=None)


_KEPT_APART = frozenset({"schedule", "memory", "spawn_subagent"})
_SUBJECTS = [["i"], ["my"], ["the"], ["we"], ["our"], ["it"], ["there"]]


def _looks_something_up(step: Step) -> bool:
    reads = step.option.tool in ("read_file", "web_fetch")
    return reads and not clauses.only_asks_to_see(step.clause)


def _only_shows_page(before: Step, option: Option, clause: str) -> bool:
    """In "fetch the page and show it", no file is meant."""
    after_page = before.option.tool == "web_fetch" and option.tool in ("read_file", "memory")
    return after_page and option.label != "save_memory" and not mentions(clause, FILE)


def target_of(clause: str, files: list[str]) -> str:
    """Of several files, the one written to: the last that is not marked as a source."""
    sources = r"\b(?:from|of)\s+(?:the file\s+)?\W?"
    targets = [file for file in files if not re.search(sources + re.escape(file), clause)]
    return (targets or [""])[-1]


def _tick_off(steps: list[Step], calls: list[Done]) -> None:
    """A call that is not the next step's, such as one that the model wrote, is passed over."""
    waiting = list(steps)
    for done in calls:
        if waiting and waiting[0].option.made(done.call):
            waiting[0].attempts.append(done)
            if done.ok:
                del waiting[0]
