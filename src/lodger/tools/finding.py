"""`find_tools`: reaches the tools and skills that are too many to sit in the prompt."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from lodger.core.messages import Message, ToolResult
from lodger.core.model import ToolSpec
from lodger.core.stems import root, stem
from lodger.core.tools import HARMLESS, Action, Tool, ToolContext, ToolOutput
from lodger.skills.skill import Skill
from lodger.tools.dispatch import skill_line
from lodger.tools.typed import TypedTool

FIND_TOOLS = "find_tools"
MOST_MATCHES = 4
_FOUND_TOOL = re.compile(r"^Tool ([\w-]+): ", re.MULTILINE)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[\u3040-\u9fff]|[^\W\d_a-zA-Z]+")
_FILLER = {"a", "an", "and", "for", "in", "i", "me", "my", "of", "on", "the", "to", "tool"}


class FindArgs(Struct):
    query: str


def finder(tools: Sequence[ToolSpec], skills: Sequence[Skill], topics: Sequence[str]) -> Tool:
    """`topics` hint at what is hidden, since a model won't look for what it can't guess at."""

    def prepare(args: FindArgs, context: ToolContext) -> Action:
        entries = {
            f"Tool {spec.name}: {spec.description[:200]}": _about(spec.name, spec)
            for spec in tools
            if spec.name in context.tool_names
        } | {f"Skill {skill_line(skill)}": _about(skill.name, skill) for skill in skills}

        async def run() -> ToolOutput:
            found = _best(args.query, entries)
            if not found:
                return ToolOutput("Nothing matches. Try other words, or answer without a tool.")
            return ToolOutput(
                "\n".join([*found, "Call a tool by name, a skill by dispatch_skill."])
            )

        return Action(args.query, HARMLESS, run)

    description = f"Find more tools and skills, such as: {', '.join(topics[:12])}."
    return TypedTool(FIND_TOOLS, description, FindArgs, prepare)


def found_names(history: Iterable[Message]) -> list[str]:
    """The tools that this conversation has found, the latest and best last."""
    names: dict[str, None] = {}
    for message in history:
        if isinstance(message, ToolResult) and message.name == FIND_TOOLS:
            for name in reversed(_FOUND_TOOL.findall(message.text)):
                names.pop(name, None)
                names[name] = None
    return list(names)


def _stems(text: str) -> list[str]:
    words = (word.lower() for word in _WORD.findall(text))
    return [root(stem(word)) for word in words if word not in _FILLER]


def _about(name: str, item: ToolSpec | Skill) -> dict[str, int]:
    """Each stem with its weight. One in the name counts double."""
    text = " ".join([item.description, *(example.request for example in item.examples)])
    return dict.fromkeys(_stems(text), 1) | dict.fromkeys(_stems(name), 2)


def _best(query: str, entries: Mapping[str, Mapping[str, int]]) -> list[str]:
    """A word that few entries share counts for more."""
    spread = Counter(each for stems in entries.values() for each in stems)
    rarity = {s: math.log(1 + len(entries) / spread[s]) for s in _stems(query) if s in spread}
    scores = {
        line: sum(stems.get(each, 0) * weight for each, weight in rarity.items())
        for line, stems in entries.items()
    }
    ranked = sorted(scores, key=lambda line: -scores[line])[:MOST_MATCHES]
    return [line for line in ranked if scores[line] > scores[ranked[0]] / 2]
