"""Gathers every tool and skill, and chooses the few that sit in the prompt."""

import logging
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate

import msgspec

from lodger.config import Settings
from lodger.core.messages import Message
from lodger.core.secrets import Redactor
from lodger.core.tools import Offer, Tool
from lodger.skills.library import SkillLibrary
from lodger.skills.skill import Skill
from lodger.tools.closed import closed_paths
from lodger.tools.credentials import DeclaredSecrets
from lodger.tools.dispatch import Dispatcher, skill_line
from lodger.tools.finding import FIND_TOOLS, finder, found_names
from lodger.tools.mcp.hub import McpHub
from lodger.tools.mcp.server import ServerStatus
from lodger.tools.moving import Moving
from lodger.tools.paths import Paths
from lodger.tools.python_tools import PythonTools
from lodger.tools.reading import FileReader, KeepCopy
from lodger.tools.shared_folder import make_link
from lodger.tools.shell import Shell
from lodger.tools.shell.scripts import Scripts
from lodger.tools.subagent import spawn_subagent
from lodger.tools.writing import Writing

# What the prompt holds beyond the built-in tools. Found tools get as much again.
MOST_LISTED_TOOLS = 8
LISTED_TOOL_CHARACTERS = 3000
MOST_LISTED_SKILLS = 12
LISTED_SKILL_CHARACTERS = 1500
SMALL_CONTEXT, MOST_GROWTH = 8192, 16  # the room for skills is for each such context

log = logging.getLogger("lodger.tools")

Groups = list[tuple[str, list[Tool]]]  # tools that are listed or hidden together, with a label


class ToolCatalogue:
    def __init__(
        self,
        settings: Settings,
        redact: Redactor,
        extra: Sequence[Tool] = (),
        unlisted: Sequence[Tool] = (),
        passing: Callable[[], Sequence[Tool]] = tuple,
        keep_copy: KeepCopy | None = None,
    ) -> None:
        """An `unlisted` tool can be called, and costs the prompt nothing. `passing` ones vary."""
        self._settings, self._passing = settings, passing
        self._unlisted = {tool.spec.name: tool for tool in unlisted}
        self.skills = SkillLibrary(settings.home)
        self.closed = closed_paths(settings)
        paths = Paths(settings)
        reading, writing = FileReader(paths, self.skills, keep_copy), Writing(paths)
        moving = Moving(paths, self.closed)
        self.shell = shell = Shell(settings, redact, self.skills)
        self.sandbox = shell.sandbox
        self._redact = redact
        self._secrets = DeclaredSecrets(settings, redact)
        self._dispatcher = Dispatcher(self.skills, Scripts(shell, self._secrets), reading.read_file)
        self._built_in: list[Tool] = [
            *(reading.read_file, writing.write_file, writing.edit_file, reading.list_dir),
            *(moving.move_file, moving.delete_file),
            *(shell.exec, *extra, spawn_subagent, reading.send_file),
        ]
        self._python = PythonTools(settings.home / "tools", settings.exec_timeout, self._secrets)
        self._mcp = McpHub(settings, redact)
        self._dispatch: tuple[list[Skill], Tool] | None = None
        self._clashes: list[str] = []
        self._reported: set[str] = set()

    async def offer(self, history: tuple[Message, ...], context: int = 0) -> Offer:
        make_link(self._settings)
        every_skill = self.skills.all()
        skills = [skill for skill in every_skill if not skill.by_hand]
        named = _skills_that_fit(skills, context)
        listed = [*self._built_in, self._dispatch_tool(named), *self._passing()]
        shown, hidden = _split(await self._added_tools(listed))
        listed += shown
        findable = {tool.spec.name: tool for _, group in hidden for tool in group}
        if unnamed := skills[len(named) :]:
            hidden += [(skill.name, []) for skill in unnamed]
        if hidden:
            specs = [tool.spec for tool in findable.values()]
            listed.append(finder(specs, unnamed, [label for label, _ in hidden]))
            listed += _recently_found(history, findable)
        # Before any call: a value may turn up in another tool's result.
        self._secrets.mask([*self._python.secrets, *(n for s in every_skill for n in s.secrets)])
        self._report()
        return Offer(
            self._unlisted | {tool.spec.name: tool for tool in listed} | findable,
            tuple(tool.spec for tool in listed),
            tuple(skill.spec for skill in every_skill),
        )

    def problems(self) -> list[str]:
        """Each skill, Python tool and entry of `mcp.json` that is skipped, with the cause."""
        self.skills.all()
        self._python.all()
        return [*self.skills.problems, *self._tool_problems()]

    async def status(self, wait: float | None = None) -> list[ServerStatus]:
        return await self._mcp.status(wait)

    async def aclose(self) -> None:
        await self._mcp.aclose()

    def _dispatch_tool(self, named: list[Skill]) -> Tool:
        if self._dispatch is None or self._dispatch[0] != named:
            self._dispatch = named, self._dispatcher.tool(named)
        return self._dispatch[1]

    async def _added_tools(self, built_in: Sequence[Tool]) -> Groups:
        """The first to claim a name keeps it, so nothing can stand in for a built-in tool."""
        if self._settings.member:
            return []  # they would run outside the sandbox
        offered = [(tool.spec.name, [tool]) for tool in self._python.all()]
        offered += (await self._mcp.tools()).items()
        taken = {FIND_TOOLS, *(tool.spec.name for tool in built_in)}
        groups: Groups = []
        self._clashes = []
        for label, tools in offered:
            free = []
            for tool in tools:
                if (name := tool.spec.name) in taken:
                    self._clashes.append(f"Skipped a second tool named {name}. Rename it.")
                else:
                    taken.add(name)
                    free.append(tool)
            if free:
                groups.append((label, free))
        return groups

    def _tool_problems(self) -> list[str]:
        return list(
            map(self._redact, [*self._python.problems, *self._mcp.problems, *self._clashes])
        )

    def _report(self) -> None:
        problems = self._tool_problems()
        for problem in problems:
            if problem not in self._reported:
                log.warning("%s", problem)
        self._reported = set(problems)


def _skills_that_fit(skills: list[Skill], context: int) -> list[Skill]:
    growth = min(max(context // SMALL_CONTEXT, 1), MOST_GROWTH)
    sizes = accumulate(len(skill_line(skill)) for skill in skills[: MOST_LISTED_SKILLS * growth])
    return skills[: sum(size <= LISTED_SKILL_CHARACTERS * growth for size in sizes)]


def _fits(tools: Sequence[Tool]) -> bool:
    sizes = (len(t.spec.description) + len(msgspec.json.encode(t.spec.parameters)) for t in tools)
    return len(tools) <= MOST_LISTED_TOOLS and sum(sizes) <= LISTED_TOOL_CHARACTERS


def _split(groups: Groups) -> tuple[list[Tool], Groups]:
    shown: list[Tool] = []
    hidden: Groups = []
    for label, tools in groups:
        if _fits([*shown, *tools]):
            shown += tools
        else:
            hidden.append((label, tools))
    return shown, hidden


def _recently_found(history: tuple[Message, ...], findable: Mapping[str, Tool]) -> list[Tool]:
    found = [findable[name] for name in found_names(history) if name in findable]
    while len(found) > 1 and not _fits(found):
        del found[0]
    return found
