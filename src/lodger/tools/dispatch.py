"""`dispatch_skill`: runs a skill of any of the three kinds."""

import difflib
import os
import textwrap
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial

from msgspec import Struct, structs

from lodger.core.errors import ToolError
from lodger.core.model import DISPATCH
from lodger.core.tools import HARMLESS, Action, Tool, ToolContext, ToolOutput
from lodger.skills.library import SkillLibrary
from lodger.skills.skill import SKILL_FILE, Skill, normal_name
from lodger.store.terms import key_terms
from lodger.tools.paths import LONGEST_PATH, WEB_ADDRESS, not_a_file
from lodger.tools.reading import MORE
from lodger.tools.shell.scripts import Scripts
from lodger.tools.typed import TypedTool

_DESCRIPTION = "Run a skill:"
_WORDS_OF_A_REQUEST = 2
_LISTED_DESCRIPTION = 250  # characters of a description that sit in the prompt


class DispatchArgs(Struct):
    name: str
    args: str = ""


class Dispatcher:
    def __init__(self, skills: SkillLibrary, scripts: Scripts, read_file: Tool) -> None:
        self._skills = skills
        self._scripts = scripts
        self._read_file = read_file

    def tool(self, listed: Sequence[Skill]) -> Tool:
        """Runs any skill; only those `listed` are named in the prompt."""
        description = "\n".join([_DESCRIPTION, *map(skill_line, listed)])
        return TypedTool(DISPATCH, description, DispatchArgs, self._prepare)

    def _prepare(self, call: DispatchArgs, context: ToolContext) -> Action:
        skill = self._skills.get(call.name)
        if skill is None:
            raise self._unknown(call.name, context)
        if skill.by_hand and not _was_typed(skill, context):
            raise ToolError(f"Only the user can run {skill.name}, by typing /{skill.name}.")
        args = call.args.strip()
        if skill.kind == "script":
            return _as_reply(
                self._scripts.action(skill, args, context), _asks_more(skill, args, context)
            )
        if skill.kind == "prompt":
            # A model with native tools can call the skill beside whatever else is asked.
            goes_on = context.careful and _asks_more(skill, args, context)
            return _as_reply(self._prompt(skill, args, context, goes_on), goes_on)
        return _instructions(skill, args)

    def _prompt(self, skill: Skill, args: str, context: ToolContext, goes_on: bool) -> Action:
        """Given only a file's name or an address, a model would make the contents up."""
        if WEB_ADDRESS.fullmatch(args):
            raise not_a_file(context)
        is_file = len(args) < LONGEST_PATH and os.path.isfile(context.workspace / args)
        read = self._read_file.prepare({"path": args}, context) if is_file else None
        said = context.turn.submission.text
        request = args or ("Go ahead." if said.startswith("/") or not said else said)
        if context.careful and not goes_on and args in said:
            request = said  # a small model leaves out what matters, such as the language

        async def run() -> ToolOutput:
            source = await read.run() if read else ToolOutput(request)
            reply = await context.complete(skill.body.replace("$ARGUMENTS", args), source.text)
            if read and MORE in source.text.rpartition("\n")[2]:
                reply += "\n\n(The file is long, and this covers only its start.)"
            return ToolOutput(reply)

        if read:
            return replace(read, summary=f"{skill.name}: {read.summary}", run=run)
        return Action(skill.name, HARMLESS, run)

    def _unknown(self, name: str, context: ToolContext) -> ToolError:
        if name in context.tool_names:
            return ToolError(f"{name} is a tool, not a skill. Call the {name} tool directly.")
        names = [skill.name for skill in self._skills.all() if not skill.by_hand]
        near = difflib.get_close_matches(normal_name(name[:100]), names, n=1, cutoff=0.75)
        fix = f"Did you mean {near[0]}?" if near else "Use a listed one, or answer without a skill."
        return ToolError(f"There is no skill named {name[:100]!r}. {fix}")


def skill_line(skill: Skill) -> str:
    description = skill.description
    if len(description) > _LISTED_DESCRIPTION:
        description = textwrap.wrap(description, _LISTED_DESCRIPTION)[0] + "…"
    return f"{skill.name}: {description}"


def _was_typed(skill: Skill, context: ToolContext) -> bool:
    first, *_ = *context.turn.submission.text.split(maxsplit=1), ""
    is_named = first.startswith("/") and normal_name(first.partition("@")[0]) == skill.name
    return is_named and not context.turn.options.subagent


def _asks_more(skill: Skill, args: str, context: ToolContext) -> bool:
    """The message holds words that the skill doesn't account for, so the model must judge them."""
    said = context.turn.submission.text
    own = [_DESCRIPTION, skill.name, skill.description, args, *(e.request for e in skill.examples)]
    left = set(key_terms(said[:2000])) - set(key_terms(" ".join(own)))
    return len(left) >= _WORDS_OF_A_REQUEST and not said.lstrip().startswith("/")


def _as_reply(action: Action, goes_on: bool) -> Action:
    async def reply(run: Callable[[], Awaitable[ToolOutput]]) -> ToolOutput:
        output = await run()
        return (
            output if output.failed else structs.replace(output, final=not goes_on, relayed=goes_on)
        )

    look = action.look and partial(reply, action.look)
    return replace(action, run=partial(reply, action.run), look=look)


def _instructions(skill: Skill, args: str) -> Action:
    async def run() -> ToolOutput:
        parts = ["Follow these instructions now.", skill.body.replace("$ARGUMENTS", args)]
        if any(name.lower() != SKILL_FILE.lower() for name in os.listdir(skill.folder)):
            parts.append(f"The files that they mention are in {skill.folder}")
        if args and "$ARGUMENTS" not in skill.body:
            parts.append(f"The request: {args}")
        return ToolOutput("\n\n".join(parts), orders=True)

    return Action(skill.name, HARMLESS, run)
