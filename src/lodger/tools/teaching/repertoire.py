"""Reads the moves that the TOML files beside this one describe.

A table's name is the verb. `slots` maps each key that the model writes to where its value must
come from (see `core.moves.Source`), to the topic of what code has seen, or to both; `?` lets it
be empty.
An example is a request and, after `=>`, the slots' values between `|`. One without values
helps to recognise the move, and is never shown to the model. Those under `otherwise` teach
`cannot`, while the move's tool is not on offer.
"""

import tomllib
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib import resources
from typing import Any, cast, get_args

import msgspec
from msgspec import structs

from lodger.core.model import DISPATCH, Example, SkillSpec
from lodger.core.moves import Lesson, Move, Slot, SlotSource
from lodger.core.tools import Offer
from lodger.guided.talk import CANNOT, TALK, move_of
from lodger.tools.finding import FIND_TOOLS

_FAMILIES = ("talk", "files", "reminders", "memory", "machine", "mail", "calendar", "people")


def moves_for(offer: Offer) -> tuple[Move, ...]:
    """Every tool and skill gets one, since only those that suit a message are ever shown."""
    taught = _taught(frozenset(offer.tools))
    covered = {move.tool for move in taught} | {DISPATCH, FIND_TOOLS}
    added = [move_of(tool.spec) for name, tool in offer.tools.items() if name not in covered]
    moves: dict[str, Move] = {}
    for move in (*taught, *map(_skill_move, offer.skills_for_model), *added):
        verb = move.verb
        while verb in moves:
            verb = f"my_{verb}"
        moves[verb] = _renamed(move, verb)
    return tuple(moves.values())


@cache
def lessons() -> tuple[Lesson, ...]:
    return msgspec.convert(_load("lessons")["lesson"], tuple[Lesson, ...])


@lru_cache(maxsize=8)
def _taught(tools: frozenset[str]) -> tuple[Move, ...]:
    moves = {move.verb: move for move in TALK}
    for verb, table in (pair for family in _FAMILIES for pair in _load(family).items()):
        lines, slots = table.pop("examples").splitlines(), table.pop("slots", {})
        otherwise = table.pop("otherwise", "").splitlines()
        if table.get("tool") not in (None, *tools):
            cannot = moves[CANNOT]
            examples = (*cannot.examples, *_examples(cannot, otherwise))
            moves[CANNOT] = structs.replace(cannot, examples=examples)
            continue
        move = moves.get(verb) or Move(verb, tuple(map(_slot, slots, slots.values())), **table)
        moves[verb] = structs.replace(move, examples=tuple(_examples(move, lines)))
    return tuple(moves.values())


def _load(name: str) -> dict[str, Any]:
    return tomllib.loads(resources.files(__package__).joinpath(f"{name}.toml").read_text("utf-8"))


def _slot(key: str, source: str) -> Slot:
    name, optional = source.removesuffix("?"), source.endswith("?")
    kind, _, topic = name.partition(" ")
    if kind in get_args(SlotSource):
        return Slot(key, cast(SlotSource, kind), topic, optional)
    return Slot(key, "seen", name, optional)


def _examples(move: Move, lines: Iterable[str]) -> Iterable[Example]:
    for request, arrow, values in (line.partition(" =>") for line in lines):
        if not move.slots:
            yield Example(request, {move.verb: True})
        elif arrow:
            pairs = zip(move.slots, values.split("|"), strict=True)
            yield Example(request, {slot.key: value.strip() for slot, value in pairs})
        else:
            yield Example(request, {})


def _skill_move(skill: SkillSpec) -> Move:
    return Move(
        skill.name,
        (Slot(skill.name, optional=True),),
        DISPATCH,
        {"name": skill.name, "args": f"{{{skill.name}}}"},
        examples=tuple(Example(e.request, {skill.name: e.args["args"]}) for e in skill.examples),
        about=skill.description[:250],
    )


def _renamed(move: Move, verb: str) -> Move:
    """For a skill or a tool that is named like one of lodger's own moves."""
    if verb == move.verb:
        return move
    return structs.replace(
        move,
        verb=verb,
        slots=tuple(structs.replace(slot, key=verb) for slot in move.slots),
        args=move.args and move.args | {"args": f"{{{verb}}}"},
        examples=tuple(Example(e.request, {verb: e.args[move.verb]}) for e in move.examples),
    )
