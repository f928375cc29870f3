"""The moves that need no tool, and the moves of tools that teach none."""

from collections.abc import Iterator

from lodger.core.messages import Json
from lodger.core.model import Example, ToolSpec
from lodger.core.moves import Move, Slot

REPLY, ASK, CANNOT, DONE = "reply", "ask", "cannot", "done"
GO, STOP = "go", "stop"  # the verdicts of a second look
DECLINED = "declined"  # beside `reply`: the change that a second look stopped
TALK = (
    Move(REPLY),
    Move(DONE),
    Move(ASK, (Slot(ASK),)),
    Move(CANNOT, (Slot(CANNOT),)),
)
_LONGEST_ABOUT = 200  # characters, of a tool's description and of each argument's


def move_of(tool: ToolSpec) -> Move:
    """The model writes the tool's own arguments, under its own schema."""
    schema = tool.parameters
    lines = [tool.description[:_LONGEST_ABOUT].strip(), *_argument_lines(schema)]
    verb = f"{tool.name}_tool" if any(tool.name == move.verb for move in TALK) else tool.name
    examples = tuple(Example(each.request, {verb: each.args}) for each in tool.examples)
    return Move(verb, tool=tool.name, examples=examples, about="\n".join(lines), parameters=schema)


def _argument_lines(schema: Json, indent: str = " ") -> Iterator[str]:
    required = schema.get("required")
    for name, each in properties_of(schema).items():
        kind = str(each.get("enum") or each.get("type", "any"))[:_LONGEST_ABOUT]
        optional = "" if isinstance(required, list) and name in required else ", optional"
        about = str(each.get("description", ""))[:_LONGEST_ABOUT]
        yield f"{indent}{name} ({kind}{optional * (indent == ' ')}): {about}".rstrip(": ")
        if indent == " ":
            yield from _argument_lines(each, "  ")


def properties_of(schema: Json) -> dict[str, Json]:
    """Whatever a client sent as a schema."""
    properties = schema.get("properties")
    items = properties.items() if isinstance(properties, dict) else ()
    return {name: each if isinstance(each, dict) else {} for name, each in items}


def alternatives_of(schema: Json, combiner: str = "anyOf") -> list[Json]:
    parts = schema.get(combiner)
    return [part for part in parts if isinstance(part, dict)] if isinstance(parts, list) else []


def choices_of(schema: Json) -> list[object]:
    """The values that a schema names, if any."""
    named = (each.get("enum") for each in (schema, *alternatives_of(schema)))
    return [value for values in named if isinstance(values, list) for value in values]
