"""The moves of a client's tools.

A few tools are shown with the messages that resemble them. A set of many, such as a home's, has
tools that resemble no request ("turn on" opens a garage), so all of it stands in the fixed prefix.
"""

import re
from collections.abc import Sequence

from msgspec import structs

from lodger.core.messages import Json
from lodger.core.model import ToolSpec
from lodger.core.moves import Lesson, Move, Repertoire
from lodger.guided.script import CHARS_A_TOKEN
from lodger.guided.talk import REPLY, TALK, choices_of, move_of, properties_of

FEW = 4
LONGEST_ABOUT, LONGEST_ARGUMENT, MOST_CHOICES = 200, 80, 6
_HEADING = (
    'To do what the user asks, write {"ACTION": {ARGUMENTS}}, with as few arguments as will do. '
    'To answer, or when it is done, write {"reply": true}. The actions:'
)
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+")

_SPIDER = Lesson("How many legs has a spider?", answer="A spider has eight legs.")
_AMONG_FEW = (
    Lesson(
        "Who built the first lighthouse?",
        ('{"reply": true}',),
        "",
        ("Action get_tide: Give the next high tide.\n harbour (string): Its name.",),
    ),
    _SPIDER,
)
_AMONG_MANY = (
    Lesson("Who built the first lighthouse?", ('{"reply": true}',)),
    _SPIDER,
    Lesson(
        "Ring the tower bell.",
        ('{"sound": {"name": "Tower Bell"}}', '{"success": true}'),
        "I rang the tower bell.",
        ("Action sound: Rings or sounds a thing.",),
    ),
    Lesson(
        "Gong, please.",
        ('{"sound": {"name": "Gong"}}', '{"success": true}', '{"reply": true}'),
        seen=("Action sound: Rings or sounds a thing.",),
    ),
)


def lent_repertoire(tools: Sequence[ToolSpec], context: int) -> Repertoire:
    moves = [move_of(tool) for tool in tools]
    if len(tools) > FEW:
        verbs = _short_names([move.verb for move in moves])
        manual = "\n".join([_HEADING, *map(_line, verbs, tools)])
        if len(manual) <= context * CHARS_A_TOKEN // 3:
            listed = (
                structs.replace(move, verb=verb, about="", is_listed=True)
                for move, verb in zip(moves, verbs, strict=True)
            )
            return Repertoire((Move(REPLY), *listed), _AMONG_MANY, manual=manual)
    return Repertoire((Move(REPLY), *moves), _AMONG_FEW)


def _short_names(names: list[str]) -> list[str]:
    """`home__HassTurnOn` as `turn_on`, so that the model's first token is already its choice."""
    parts = [[word.lower() for word in _WORDS.findall(name.rpartition("__")[2])] for name in names]
    openings = [words[0] for words in parts if words[1:]]
    # A brand that leads most names says nothing, unlike a verb, which a whole name would lose.
    brand = next((word for word in openings if openings.count(word) > len(names) / 2), "")
    short = ["_".join(words[1:] if words[2:] and words[0] == brand else words) for words in parts]
    taken = [*short, *(move.verb for move in TALK)]
    return [
        new if new and taken.count(new) == 1 else old for new, old in zip(short, names, strict=True)
    ]


def _line(verb: str, tool: ToolSpec) -> str:
    required = tool.parameters.get("required")
    needed = required if isinstance(required, list) else []
    properties = sorted(properties_of(tool.parameters).items(), key=lambda p: p[0] not in needed)
    arguments = ", ".join(_argument(name, each, name in needed) for name, each in properties)
    return f"{verb}({arguments}): {' '.join(tool.description[:LONGEST_ABOUT].split())}"


def _argument(name: str, schema: Json, is_needed: bool) -> str:
    choices = choices_of(schema)
    about = "|".join(map(str, choices)) if len(choices) <= MOST_CHOICES else ""
    about = about or str(schema.get("description", "")).partition(". ")[0][:LONGEST_ARGUMENT]
    return name + ("" if is_needed else "?") + (f": {about}" if about else "")
