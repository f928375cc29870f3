"""The schema under which the model writes a move, and the way from a move to a call."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from lodger.core.messages import Json, Thing
from lodger.core.model import Reply
from lodger.core.moves import Move, Slot
from lodger.core.text import storable
from lodger.guided.talk import alternatives_of, properties_of

Things = Mapping[str, Sequence[Thing]]  # by topic

_VERB_WITHIN = 5  # tokens from the start of a move
_MOST_BEGINNINGS = 10
_KEPT = {"type", "enum", "required", "const"}


class ChosenMove(NamedTuple):
    move: Move
    written: Json


def line_of(written: Json) -> str:
    return json.dumps(written, ensure_ascii=False)


def is_possible(move: Move, things: Things) -> bool:
    """Nothing can be cancelled while nothing is scheduled."""
    return all(
        slot.optional or things.get(slot.topic) for slot in move.slots if slot.source == "seen"
    )


def schema_of(moves: Sequence[Move], things: Things) -> Json:
    options = [_object(_fields(move, things)) for move in moves]
    return options[0] if len(options) == 1 else {"anyOf": options}


def mending_schema(choice: ChosenMove, options: Mapping[str, Sequence[str]]) -> Json:
    """The same move, in which only the faulty values can change, and only to these."""
    allowed = {key: options.get(key, [value]) for key, value in choice.written.items()}
    limits = {key: {"enum": list(each)} if each else {} for key, each in allowed.items()}
    return _object({key: {"type": "string", **limit} for key, limit in limits.items()})


def deciding_schema(choice: ChosenMove, name: str, values: Sequence[object]) -> Json:
    """The same call, in which only this argument is open."""
    fixed = {key: {"enum": [value]} for key, value in choice.written[choice.move.verb].items()}
    return _object({choice.move.verb: _object(fixed | {name: {"enum": list(values)}})})


def read_choice(text: str, moves: Sequence[Move]) -> ChosenMove | None:
    """None unless the text is one whole move. Some servers ignore a schema."""
    try:
        written = json.loads(storable(text).strip().removeprefix("```json").strip("`"))
        written = json.loads(storable(line_of(written)), parse_constant=str)
    except (ValueError, RecursionError):
        return None
    if not isinstance(written, dict):
        return None
    for move in moves:
        if move.verb != next(iter(written), None):
            continue
        if move.parameters is not None:
            fits = isinstance(written[move.verb], dict)
            return ChosenMove(move, {move.verb: written[move.verb]}) if fits else None
        values = {s.key: written.get(s.key, "" if s.optional else None) for s in move.slots}
        if all(isinstance(value, str | int | float) for value in values.values()):
            return ChosenMove(move, {k: str(v) for k, v in values.items()} or {move.verb: True})
    return None


def verb_odds(reply: Reply, moves: Sequence[Move], written: Move) -> dict[str, float]:
    """How likely the model found each verb, where the server says."""
    is_listed = any(move.is_listed for move in moves)  # many such verbs begin alike
    for alternatives in reply.logprobs[1:_VERB_WITHIN]:  # the first token opens the object
        if not max(alternatives, key=alternatives.__getitem__, default="").strip('{" \n'):
            continue
        odds = dict.fromkeys((move.verb for move in moves), 0.0)
        for token, logprob in alternatives.items():
            start = token.lstrip('{" \n')
            verbs = [verb for verb in odds if start and verb.startswith(start)]
            verbs = [written.verb] if written.verb in verbs else verbs
            for verb in verbs:
                odds[verb] += math.exp(logprob) / (1 if is_listed else len(verbs))
        return odds
    return {}


def arguments_of(choice: ChosenMove, things: Things) -> Json:
    move, written = choice
    if move.parameters is not None:
        return dict(written[move.verb])
    values = {slot.key: _value(slot, written[slot.key], things) for slot in move.slots}

    def filled(template: object) -> object:
        if not isinstance(template, str):
            return template
        return re.sub(r"\{([\w-]+)\}", lambda key: values[key[1]], template)

    return {name: filled(template) for name, template in move.args.items()}


def _value(slot: Slot, written: str, things: Things) -> str:
    return next((t.value for t in things.get(slot.topic, ()) if t.label == written), written)


def _fields(move: Move, things: Things) -> Json:
    if move.parameters is not None:
        arguments = _plain(move.parameters | {"type": "object"})
        return {move.verb: _beginning_anywhere(arguments) if move.is_listed else arguments}
    fields: Json = {slot.key: {"type": "string"} for slot in move.slots}
    for slot in move.slots:
        if slot.source == "seen" or things.get(slot.topic):
            labels = [thing.label for thing in things.get(slot.topic, ())]
            fields[slot.key]["enum"] = [*dict.fromkeys(labels), *[""] * slot.optional]
    return fields or {move.verb: {"type": "boolean", "enum": [True]}}


def _beginning_anywhere(schema: Json) -> Json:
    """In a fixed order, a model that began with the value could never name the thing."""
    properties, required = properties_of(schema), schema.get("required", [])
    if not 1 < len(properties) <= _MOST_BEGINNINGS:
        return schema
    orders = [
        schema
        | {
            "properties": {name: first} | properties,
            "required": list(dict.fromkeys([name, *required])),
        }
        for name, first in properties.items()
    ]
    return {"anyOf": orders if required else [*orders, _object({})]}


def _object(fields: Json) -> Json:
    closed = {"required": list(fields), "additionalProperties": False}
    return {"type": "object", "properties": fields, **closed}


def _plain(schema: Json, depth: int = 6) -> Json:
    """Only what every server can make a grammar of. The tool checks the rest."""
    if depth and "type" not in schema:
        if parts := alternatives_of(schema):
            return {"anyOf": [_plain(part, depth - 1) for part in parts]}
        if parts := alternatives_of(schema, "allOf"):
            return _plain(parts[0], depth - 1)
    plain = {key: value for key, value in schema.items() if key in _KEPT}
    if depth and (properties := properties_of(schema)):
        plain["properties"] = {k: _plain(each, depth - 1) for k, each in properties.items()}
        plain["additionalProperties"] = False
    if depth and isinstance(items := schema.get("items"), dict):
        plain["items"] = _plain(items, depth - 1)
    if not isinstance(plain.get("required", []), list):
        del plain["required"]
    return plain
