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
from lodger.guided.grounding import stems
from lodger.guided.script import CHARS_A_TOKEN
from lodger.guided.talk import REPLY, TALK, choices_of, move_of, properties_of

FEW = 4
LONGEST_ABOUT, LONGEST_ARGUMENT, MOST_CHOICES = 200, 80, 6
_HEADING = "Write one of these, with as few arguments as will do:"
_LAST = '{"reply": true} Only talk: it is done, or nothing is to be done.'
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+")

_SPIDER = Lesson("How many legs has a spider?", answer="A spider has eight legs.")
_AMONG_FEW = (
    Lesson(
        "When does the ferry leave Old Quay, Hull? We have bicycles.",
        ('{"find_ferry": {"harbour": "Old Quay, Hull", "bicycles": true}}',),
        "",
        (
            "Action find_ferry: Give the next sailing.\n harbour (string): Where it leaves."
            "\n bicycles (boolean, optional): Whether it must take bicycles.",
        ),
    ),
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
        verbs = _short_names(moves)
        manual = "\n".join([_HEADING, *map(_line, verbs, tools), _LAST])
        if len(manual) <= context * CHARS_A_TOKEN // 3:
            named = [*zip(moves, verbs, strict=True), *_aliases(moves, verbs)]
            listed = (structs.replace(m, verb=verb, is_listed=True) for m, verb in named)
            return Repertoire((Move(REPLY), *listed), _AMONG_MANY, manual=manual)
    return Repertoire((Move(REPLY), *moves), _AMONG_FEW)


def _short_names(moves: list[Move]) -> list[str]:
    """`media__HassMediaPause` as `pause_media`, since the model's first token makes its choice."""
    names, explained = [move.verb for move in moves], stems("\n".join(m.about for m in moves))
    parts = [_words(name.rpartition("__")[2]) for name in names]
    openings = [words[0] for words in parts if words[1:]]
    # A word that leads half the names and explains none is a brand.
    brands = {
        word
        for word in openings
        if openings.count(word) >= len(names) / 2 and not stems(word) & explained
    }
    short = []
    for name, words in zip(names, parts, strict=True):
        family = _words(name.rpartition("__")[0])
        rest = words[1:] if words[2:] and words[0] in brands else words
        short.append("_".join(sorted(rest, key=family.__contains__)))
    taken = [*short, *(move.verb for move in TALK)]
    pairs = zip(short, names, strict=True)
    return [new if new and taken.count(new) == 1 else old for new, old in pairs]


def _aliases(moves: list[Move], verbs: list[str]) -> list[tuple[Move, str]]:
    """A model that wants to "skip" would be forced to a wrong verb, unless that is one too."""
    firsts = [[*_words(move.about), ""][0].removesuffix("s") for move in moves]
    openings = {
        word for verb in (*verbs, *(move.verb for move in TALK)) for word in _words(verb)[:1]
    }
    pairs = zip(moves, firsts, strict=True)
    return [
        (m, word) for m, word in pairs if word and firsts.count(word) == 1 and word not in openings
    ]


def _words(text: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(text)]


def _line(verb: str, tool: ToolSpec) -> str:
    required = tool.parameters.get("required")
    needed = required if isinstance(required, list) else []
    properties = sorted(properties_of(tool.parameters).items(), key=lambda p: p[0] not in needed)
    arguments = ", ".join(_argument(name, each, name in needed) for name, each in properties)
    about = " ".join(tool.description[:LONGEST_ABOUT].split())
    return f'{{"{verb}": {{{arguments}}}}} {about}'


def _argument(name: str, schema: Json, is_needed: bool) -> str:
    choices = choices_of(schema)
    about = "|".join(map(str, choices)) if len(choices) <= MOST_CHOICES else ""
    about = about or str(schema.get("description", "")).partition(". ")[0][:LONGEST_ARGUMENT]
    return name + ("" if is_needed else "?") + (f": {about}" if about else "")
