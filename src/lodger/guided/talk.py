"""The moves that need no tool, and the moves of tools that teach none."""

from collections.abc import Iterable, Iterator

from lodger.core.messages import Json
from lodger.core.model import Example, ToolSpec
from lodger.core.moves import Lesson, Move, Repertoire, Slot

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

_GENERAL_LESSONS = (
    Lesson(
        "What does it cost to send a 2 kg box to Peru?",
        ('{"get_postage": {"country": "Peru", "kilos": 2}}', "31.5"),
        "It costs 31.50.",
        (
            "Action get_postage: Price a parcel.\n country (string): Where it goes.\n"
            " kilos (number): Its weight.\n insured (boolean, optional): Insure it.",
        ),
    ),
    Lesson(
        "Who built the first lighthouse?",
        ('{"reply": true}',),
        "",
        ("Action get_tide: Give the next high tide.\n harbour (string): Its name.",),
    ),
    Lesson("How many legs has a spider?", answer="A spider has eight legs."),
)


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


def lent_repertoire(tools: Iterable[ToolSpec]) -> Repertoire:
    """For a client's tools."""
    return Repertoire((Move(REPLY), *map(move_of, tools)), _GENERAL_LESSONS)
