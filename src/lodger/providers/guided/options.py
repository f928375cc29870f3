"""What a request may be routed to: plain chat, a tool, one action of a tool, or a skill."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from lodger.core.messages import Json, ToolCall
from lodger.core.model import Example, SkillSpec, ToolSpec
from lodger.providers.guided.bank import Worked, bundled, located

DISPATCH, FINDER = "dispatch_skill", "find_tools"
WELL_TAUGHT = 5  # examples; with fewer, an option is found by its description
_SKILL_ARGS = {"type": "object", "properties": {"args": {"type": "string"}}, "required": ["args"]}


@dataclass(frozen=True, eq=False)
class Option:
    name: str  # of the tool or skill
    description: str
    tool: str = ""  # empty for chat
    parameters: Json = field(default_factory=dict)
    fixed: Json = field(default_factory=dict)  # the skill's name, or the tool's action
    examples: tuple[Worked, ...] = ()

    @property
    def label(self) -> str:
        """What the model calls it. The action comes first, so that one token tells two apart."""
        action = [] if self.tool == DISPATCH else list(map(str, self.fixed.values()))
        return "_".join([*action, self.name])

    @property
    def taught(self) -> bool:
        return len(self.examples) >= WELL_TAUGHT

    @property
    def built_in(self) -> bool:
        section = f"skill {self.name}" if self.tool == DISPATCH else self.name
        return bool(self.examples) and section in bundled()

    @property
    def properties(self) -> dict[str, Json]:
        listed = self.parameters.get("properties")
        items = listed.items() if isinstance(listed, dict) else ()
        return {name: schema if isinstance(schema, dict) else {} for name, schema in items}

    @property
    def required(self) -> list[str]:
        listed = self.parameters.get("required")
        return [name for name in self.properties if isinstance(listed, list) and name in listed]

    @property
    def taught_names(self) -> list[str]:
        """The arguments to fill: those required, and those that most examples give."""
        return [
            name
            for name in self.properties
            if name not in self.fixed
            if name in self.required
            or 2 * sum(name in example.args for example in self.examples) > len(self.examples)
        ]

    def made(self, call: ToolCall) -> bool:
        return call.name == self.tool and all(call.args.get(k) == v for k, v in self.fixed.items())


def options_of(tools: tuple[ToolSpec, ...], skills: tuple[SkillSpec, ...]) -> tuple[Option, ...]:
    """Chat comes first."""
    found = [Option("chat", "Chat, or answer from knowledge.", examples=_bank("chat"))]
    for tool in tools:
        if tool.name == DISPATCH and skills:
            found += map(_skill, skills)
        else:
            found += _actions(tool)
    return tuple(found)


def _bank(section: str) -> tuple[Worked, ...]:
    return tuple(bundled().get(section, ()))


def _skill(skill: SkillSpec) -> Option:
    examples = (*map(located, skill.examples), *_bank(f"skill {skill.name}"))
    fixed = {"name": skill.name}
    return Option(skill.name, skill.description, DISPATCH, _SKILL_ARGS, fixed, examples)


def _actions(tool: ToolSpec) -> Iterator[Option]:
    """A tool whose examples differ in an enumerated argument is an option for each value."""
    whole = Option(tool.name, tool.description, tool.name, tool.parameters)
    if not tool.examples:  # a client's tool may share a built-in's name, but not its ways
        yield whole
        return
    selector = next((name for name, schema in whole.properties.items() if "enum" in schema), "")
    schema = whole.properties.get(selector, {})
    groups: dict[object, list[Worked]] = {}
    for example in (*(_declared(e, selector) for e in tool.examples), *_bank(tool.name)):
        if example.args.keys() <= whole.properties.keys():
            value = example.args.get(selector, schema.get("default"))
            groups.setdefault(value if value in schema.get("enum", ()) else None, []).append(
                example
            )
    for value, examples in (groups or {None: []}).items():
        fixed = {} if value is None else {selector: value}
        yield Option(tool.name, tool.description, tool.name, tool.parameters, fixed, (*examples,))


def _declared(example: Example, selector: str) -> Worked:
    words = located(Example(example.request, {**example.args, selector: ""}))
    return Worked(example.request, example.args, words.spans)


def names_a_tool(text: str, tools: tuple[ToolSpec, ...]) -> bool:
    """Whether `text` may be a call, which is recovery's to judge."""
    return any(re.search(rf"""\b{re.escape(tool.name)}\s*["'(<>{{\[]""", text) for tool in tools)
