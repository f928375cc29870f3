"""Fits a call to a client's tool to the things that the client's prompt lists.

Such a list has `- name: Lamp` for each thing, with more such lines below. Where an argument has the
name of a line, the list says which values make sense.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from lodger.core.messages import Json
from lodger.core.moves import Move
from lodger.guided.grounding import share, words
from lodger.guided.talk import properties_of
from lodger.store.terms import fold

Record = dict[str, list[str]]  # a thing's values, by label

ENOUGH = 0.7  # of a value's words
_FIELD = re.compile(r"^ *(- +| )(\w+): +(.+)$", re.MULTILINE)


class Fitted(NamedTuple):
    args: Json
    is_misfit: bool = False  # the tool is for another kind of thing
    undecided: tuple[str, list[object]] | None = None  # what would tell namesakes apart


def fitted(move: Move, args: Json, said: Sequence[str], system: str) -> Fitted:
    """`said` begins with the latest message."""
    records, schema = _records(system), move.parameters or {}
    given = {name: value for name, value in args.items() if value not in ("", [])}
    family = fold(move.tool.rpartition("__")[0])  # `climate`, of `climate__set`
    kin = [record for record in records if any(_holds(record, label, family) for label in record)]
    subject = _subject(given, said, records)
    meant = [record for record in records if _holds(record, subject, given.get(subject))]
    if kin and not meant and subject in kin[0]:  # "the terrace music", for the one player there
        called = words(given[subject])
        meant = [r for r in kin if any(words(each[0]) <= called for each in r.values())]
        meant = meant if len(meant) == 1 else []
        given |= {subject: meant[0][subject][0]} if meant else {}
    if kin and meant and not any(record in kin for record in meant):
        return Fitted(given, is_misfit=True)

    texts = [value for value in given.values() if isinstance(value, str)]

    def stays(name: str, value: object) -> bool:
        """A small model writes optional arguments only because there is room for them."""
        if name == subject or name in (schema.get("required") or ()):
            return True
        if any(name in record for record in records):
            return any(_holds(record, name, value) for record in meant or records)
        if isinstance(value, list) and meant:  # one more filter, where the list has said enough
            return False
        if isinstance(value, int | float) and not re.search(r"\d", said[0]):  # as in "half"
            return True
        if isinstance(value, str) and any(words(value) < words(each) for each in texts):
            return False  # the 1 of "Bedroom 1" is no floor
        return share(name if isinstance(value, bool) else str(value), said) >= ENOUGH

    kept = {name: value for name, value in given.items() if stays(name, value)}
    is_one_name = meant and subject == next(iter(meant[0]))
    return _told_apart(kept, meant, schema, said[0]) if is_one_name and not kin else Fitted(kept)


def _subject(given: Json, said: Sequence[str], records: list[Record]) -> str:
    """The argument that says what to act on. Without it, a call might act on everything."""
    texts = [name for name, value in given.items() if isinstance(value, str)]
    listed = [name for name in texts if any(_holds(r, name, given[name]) for r in records)]
    if listed[:1] != texts[:1]:  # a thing that isn't listed must not become its whole room
        return texts[0]
    # Where the arguments name different things, the one that the user spoke of is meant.
    spoken = [name for name in listed if share(given[name], said) >= ENOUGH]
    if spoken and any(all(_holds(r, n, given[n]) for n in (texts[0], spoken[0])) for r in records):
        return texts[0]
    return next(iter(spoken or texts), "")


def _told_apart(args: Json, namesakes: list[Record], schema: Json, said: str) -> Fitted:
    """A lock and its sensor share a name, as do a garage's door and its light."""
    for label, shape in properties_of(schema).items():
        options = list(dict.fromkeys(r[label][0] for r in namesakes if label in r))
        if len(options) < 2 or isinstance(args.get(label), str):
            continue
        spoken = [option for option in options if words(option) <= words(said)]
        written = [value for value in args.get(label, ()) if value in options]
        chosen = spoken if len(spoken) == 1 else written if len(written) == 1 else options
        values: list[object] = [[each] if shape.get("type") == "array" else each for each in chosen]
        if values[1:]:
            return Fitted(args, undecided=(label, values))
        return Fitted(args | {label: values[0]})
    return Fitted(args)


def _records(system: str) -> list[Record]:
    records: list[Record] = []
    for dash, label, line in _FIELD.findall(system):
        if dash.strip():
            records.append({})
        if records:
            values = [each.strip("'\" ") for each in (*line.split(","), line)]
            records[-1] |= {label.removesuffix("s"): values, label: values}
    return records


def _holds(record: Record, name: str, value: object) -> bool:
    values = value if isinstance(value, list) else [value]
    return any(fold(str(each)) in map(fold, record.get(name, ())) for each in values)
