"""Finds the arguments of a step: in the user's words where it can, and else from the model."""

import json
import re

from lodger.core.messages import Json
from lodger.core.model import Reply
from lodger.providers.guided import borrowing, clauses, describe, editing, referents
from lodger.providers.guided.bank import Span, Worked
from lodger.providers.guided.consult import Consultation
from lodger.providers.guided.options import DISPATCH, FINDER, Option, names_a_tool
from lodger.providers.guided.plan import Step
from lodger.providers.guided.router import Router
from lodger.providers.guided.scene import Turn
from lodger.providers.guided.transcript import result_block, results
from lodger.providers.guided.words import (
    FILE,
    FOLDER,
    QUOTE,
    URL,
    mentions,
    topics,
    unquoted,
    without_places,
)

SHOTS = 3
SHORT_ARGUMENTS, LONG_ARGUMENTS = 200, 1024  # tokens
_PLACE_SHAPES = {"path": (FILE, FOLDER), "url": (URL,)}
_WRITING = ("write_file", "edit_file")
_QUOTE_MARKS = "\"'“‘`"
_LABEL = re.compile(
    r"(?i)(?:just |only |exactly )?(?:the|this) (?:following |exact |single )?"
    r"(?:text|words?|line|sentence|phrase|message|string|content):? +(?!of |from |in |that )"
)
_REMOVES = re.compile(r"\b(?:rm|rmdir|shred|unlink|truncate)\b|-delete\b")
_REMOVAL_WORDS = topics(
    "delete remove erase rid trash file files folder directory called named old"
)


class Unfilled(Exception):
    """The step can't be made into a call. `reply` is what the model wrote, if that may be one."""

    def __init__(self, reply: Reply | None = None) -> None:
        self.reply = reply


class Filler:
    def __init__(self, router: Router, consultation: Consultation, turn: Turn, step: Step) -> None:
        self._router, self._consultation, self._turn, self._step = router, consultation, turn, step
        self._option, self._clause = step.option, step.clause
        self._turns = [*consultation.earlier, turn]

    async def arguments(self) -> Json:
        option = self._option
        if option.tool == DISPATCH and _takes_the_request(option):
            return option.fixed | {"args": self._whole_request()}
        if option.tool == FINDER and option.examples:
            return {"query": clauses.instruction(self._clause)}
        if not option.taught and option.tool != DISPATCH:
            return await self._from_schema() | option.fixed
        args = await self._from_words()
        args |= await self._places(args)
        if option.tool == "edit_file":
            args = self._fit_edit(args)
        if missing := [name for name in option.taught_names if name not in args]:
            args |= (
                self._borrowed(missing)
                or await self._prose(missing, args)
                or await self._from_examples(missing, args)
            )
        if option.tool == "edit_file" and missing == ["new"]:
            args["new"] = editing.restyled(str(args["old"]), str(args["new"]))
        command = str(args["command"]) if "command" in missing else ""
        is_garbled = "command" in missing and not re.match(r"\s*[\w./(]", command)
        if is_garbled or (_REMOVES.search(command) and not _asks_for_removal(self._clause)):
            raise Unfilled
        return option.fixed | args

    async def _from_words(self) -> Json:
        if self._step.groundwork:
            return {}
        reading = self._router.patterns(self._option).read(self._clause)
        if reading is None:
            # What the closest example leaves blank, such as the old text when adding, stays so.
            closest = self._examples()[0]
            is_edit = self._option.tool == "edit_file"
            if is_edit and clauses.opening(closest.request) != clauses.opening(self._clause):
                return {}
            return {name: "" for name, value in closest.args.items() if value == ""}
        spans, args = reading
        return args | {span.name: await self._value(span) for span in spans}

    async def _value(self, span: Span) -> str:
        words = self._clause[span.start : span.end]
        if unquoted(words) != words or span.name in _PLACE_SHAPES:
            return unquoted(words)
        quotes = mentions(words, QUOTE)
        if self._option.tool in _WRITING and len(quotes) == 1 and words[0] in _QUOTE_MARKS:
            return quotes[0]  # as in: add "eggs" as a new line
        if referents.is_pronoun(words):
            return words if span.name == "old" else await self._antecedent() or words
        if label := _LABEL.match(words):
            return await self._value(Span(span.name, span.start + label.end(), span.end))
        if span.described or (span.name == "content" and referents.draws_on_a_file(words)):
            return await self._compose(f"Give me {words}.")
        opened = re.search(r"(?<=:)\s*\W*$", self._clause[: span.start])
        start = span.start - len(opened[0].lstrip()) if opened else span.start
        rest = self._clause[span.end :]
        # Marks at the very end belong to the value, as in "hello!" or "du -sh ."; a full stop not.
        closing = "" if re.search(r"\w", rest) else re.sub(r"(?<!\s)[.?]$", "", rest.rstrip())
        return self._clause[start : span.end] + closing

    async def _antecedent(self) -> str:
        if not self._step.leading:
            return referents.last_text(self._turns)
        before = self._step.leading[-1]
        is_order = clauses.opening(before) in self._router.openers | clauses.REPORTING
        return await self._compose(before) if is_order else before.rstrip(".")

    async def _compose(self, order: str) -> str:
        question = self._with_results(
            f"{order.rstrip('.')}. Reply with only that, and no introduction."
        )
        reply = await self._consultation.ask(question, max_tokens=LONG_ARGUMENTS)
        if reply.finish != "stop" or not reply.text.strip():
            raise Unfilled
        code = re.search(r"```.*?```", reply.text, re.DOTALL)
        return unquoted(code[0] if code else reply.text.strip())

    async def _places(self, args: Json) -> Json:
        """A path or an address is one that the user or a tool has named, never a made-up one."""
        found: Json = {}
        for name in _PLACE_SHAPES.keys() & set(self._option.taught_names):
            given = str(args.get(name, ""))
            if self._step.place or (given and mentions(given, *_PLACE_SHAPES[name])):
                found[name] = self._step.place or given
            elif choices := self._choices(name, given):
                found[name] = choices[0] if len(choices) == 1 else await self._pick(name, choices)
            elif name == "url":
                raise Unfilled
        return found

    def _choices(self, name: str, given: str) -> list[str]:
        named = mentions(clauses.instruction(self._clause), *_PLACE_SHAPES[name])
        if named and not given:
            return named
        if given:
            return [given]
        if self._option.tool == "list_dir":
            return [referents.folder(self._clause, self._turns)]
        if self._option.tool == "write_file" and not referents.points_back(self._clause):
            return []
        return referents.places(self._clause, name, self._turns)

    async def _pick(self, name: str, choices: list[str]) -> str:
        asked = topics(self._clause)
        overlap = [len(asked & topics(choice)) for choice in choices]
        if overlap.count(max(overlap)) == 1:
            return choices[overlap.index(max(overlap))]
        schema = {
            "type": "object",
            "properties": {name: {"enum": choices[:50]}},
            "required": [name],
        }
        question = self._with_results(f"{self._clause}\nWhich {name} is meant? Answer in JSON.")
        picked = (await self._ask(question, [], schema, SHORT_ARGUMENTS))[name]
        return picked if picked in choices else choices[0]

    def _fit_edit(self, args: Json) -> Json:
        read = [done for done in self._turn.done if done.ok and done.call.name == "read_file"]
        if not read:
            return args
        earlier = "\n".join(turn.text[:2000] for turn in self._turns[-2:-1])
        edit = editing.planned(read[-1].result.text, self._clause, args, earlier)
        return edit | {"path": read[-1].call.args.get("path")}

    async def _from_examples(self, missing: list[str], known: Json) -> Json:
        # A value that code has chosen, such as the line to change, is part of the question.
        chosen = [k for k, v in known.items() if v and k != "path" and str(v) not in self._clause]

        def question(request: str, args: Json) -> str:
            given = (f"{name}: {args[name]}" for name in chosen)
            return "\n".join([request, *given, f"Give {' and '.join(missing)} as JSON."])

        usable = [
            example
            for example in self._examples()
            if all(name in example.args for name in (*missing, *chosen))
            if not any(span.described or span.name in chosen for span in example.spans)
            if not any(referents.is_pronoun(str(value)) for value in example.args.values())
            if all(example.args[name] for name in chosen)
        ]
        shots = [
            (question(e.request, e.args), json.dumps({name: e.args[name] for name in missing}))
            for e in reversed(usable[:SHOTS])
        ]
        properties = {name: self._option.properties[name] for name in missing}
        if self._option.taught and not chosen and not self._step.leading:
            for name in properties.keys() - _PLACE_SHAPES.keys():
                if said := borrowing.phrases(self._clause, self._option, name):
                    properties[name] = {"enum": said}
        schema = self._option.parameters | {"properties": properties, "required": missing}
        asked = question(self._clause, known)
        if not chosen:
            asked = self._with_results(asked)
        length = LONG_ARGUMENTS if "content" in missing else SHORT_ARGUMENTS
        return await self._ask(asked, shots, schema, length)

    async def _prose(self, missing: list[str], known: Json) -> Json:
        """A text to save that no pattern has found: one that is set apart, or one to compose."""
        if missing not in (["content"], ["text"]) and (missing, known.get("old")) != (["new"], ""):
            return {}
        quotes = mentions(self._clause, QUOTE)
        after_colon = re.split(r":\s+", self._clause, maxsplit=1)[1:]
        if set_apart := quotes if len(quotes) == 1 else after_colon:
            return {missing[0]: set_apart[0]}
        if missing == ["content"] and any(span.described for span in self._examples()[0].spans):
            return {"content": await self._compose(f"{self._clause}\nGive me the file's text.")}
        return {}

    def _borrowed(self, missing: list[str]) -> Json:
        if missing != self._option.taught_names or len(missing) > 1:
            return {}
        value = borrowing.borrowed(self._clause, self._examples(), missing[0])
        return {} if value is None else {missing[0]: value}

    async def _from_schema(self) -> Json:
        option = self._option
        if not option.properties:
            return {}
        question = self._with_results(describe.question(option, self._clause))
        limit = self._consultation.request.sampling.max_tokens or LONG_ARGUMENTS
        shots = [(e.request, json.dumps(e.args)) for e in option.examples[:SHOTS]]
        schema = option.parameters | {"properties": option.properties, "required": option.required}
        args = await self._ask(question, shots, schema, limit)
        recent = self._turns[-3:]
        said = [self._clause, *(t.text for t in recent), *(t.reply for t in recent)]
        said += (done.result.text for turn in recent for done in turn.done)
        heard = "\n".join(text[:8000] for text in said)
        args = describe.without_inventions(args, option, heard)
        required = self._consultation.request.tool_choice == "required"
        if not (required or self._router.is_borne_out(self._clause, option, args, heard)):
            raise Unfilled
        return args

    async def _ask(
        self, question: str, shots: list[tuple[str, str]], schema: Json, max_tokens: int
    ) -> Json:
        schema = {"type": "object", "additionalProperties": False, **schema}
        reply = await self._consultation.ask(question, shots, schema=schema, max_tokens=max_tokens)
        args = describe.arguments_in(reply.text, set(schema["properties"]))
        if reply.finish == "stop" and args is not None and args.keys() >= set(schema["required"]):
            return args
        # The server ignored the schema, and the model may have written the call in its own way.
        is_call = reply.calls or names_a_tool(reply.text, self._consultation.request.tools)
        raise Unfilled(reply if is_call else None)

    def _examples(self) -> list[Worked]:
        return self._router.classifier.nearest(clauses.instruction(self._clause), self._option)

    def _with_results(self, question: str) -> str:
        return "\n\n".join([*map(result_block, results(self._turn)), question])

    def _whole_request(self) -> str:
        files = mentions(clauses.instruction(self._clause), FILE)
        takes_files = any(
            mentions(words, FILE) == [words]
            for words in (str(example.args.get("args")) for example in self._option.examples)
        )
        if takes_files and len(files) == 1 and not re.search(r"[:\n]", self._clause):
            return files[0]
        draws_on_more = self._turn.done or referents.points_back(self._clause)
        material = referents.last_text(self._turns) if draws_on_more else ""
        return "\n\n".join(filter(None, [*self._step.leading, self._clause, material]))


def _takes_the_request(skill: Option) -> bool:
    """Whether the skill wants the user's words whole, as one without examples is assumed to."""
    whole = sum(example.args.get("args") == example.request for example in skill.examples)
    return 3 * whole >= len(skill.examples)


def _asks_for_removal(clause: str) -> bool:
    """ "Remove the last line from a.txt" must never become `rm a.txt`."""
    words = topics(without_places(clause))
    return bool(words & topics("delete remove erase rid trash")) and words <= _REMOVAL_WORDS
