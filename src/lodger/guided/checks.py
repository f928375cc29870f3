"""Checks a move before it runs: each value must come from where its slot says."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from lodger.core.messages import Json
from lodger.core.moves import Slot
from lodger.guided.grammar import Choice, Things, line_of
from lodger.guided.grounding import share, stems
from lodger.guided.rounds import Round
from lodger.guided.talk import ASK, properties_of

ENOUGH = 0.6  # of a value's words
RECENT_ROUNDS = 3

Objection = Literal["invented", "incomplete", "quoted", "repeated"]


class Checked(NamedTuple):
    choice: Choice  # mended where that is safe
    objection: Objection | None = None


def request_of(rounds: Sequence[Round]) -> str:
    """The latest message; with the ones before it, if it answers a question about them."""
    first = len(rounds) - 1
    while first and ASK in rounds[first - 1].ending:
        first -= 1
    return "\n".join(each.message.text for each in rounds[first:][-RECENT_ROUNDS:])


def check(choice: Choice, rounds: Sequence[Round], things: Things) -> Checked:
    move, written = choice
    this, recent = rounds[-1], rounds[-RECENT_ROUNDS:]
    if not move.tool:
        return Checked(choice)
    if any(deed.move == written for deed in this.deeds):
        return Checked(choice, "repeated")
    dense = "".join(line_of(written).split())
    if any(dense in "".join(text.split()) for each in rounds for text in each.findings):
        return Checked(choice, "quoted")
    said = [each.message.content for each in recent]
    known = [*said, *(text for each in recent for text in each.findings)]
    known += [each.reply.text for each in recent if each.reply]
    if move.parameters is not None:
        args = _asked_for(written[move.verb], move.parameters, known)
        return Checked(Choice(move, {move.verb: args}))
    mended = dict(written)
    for slot in move.slots:
        value = mended[slot.key] = written[slot.key].strip()
        if _holds(slot, value, known if slot.source == "known" else said, things):
            continue
        if slot.source == "gist":
            mended[slot.key] = request_of(rounds).partition("\n")[0]
        elif slot.optional:
            mended[slot.key] = ""
        else:
            return Checked(choice, "incomplete" if slot.source == "needed" else "invented")
    return Checked(Choice(move, mended))


def _holds(slot: Slot, value: str, sources: Sequence[str], things: Things) -> bool:
    if not value:
        return slot.optional
    if slot.source == "seen":
        return any(thing.label == value for thing in things.get(slot.topic, ()))
    return slot.source == "free" or not stems(value) or share(value, sources) >= ENOUGH


def _asked_for(args: Json, schema: Json, known: Sequence[str]) -> Json:
    """Without the optional arguments that nobody spoke of, which a small model likes to fill."""
    required, properties = schema.get("required"), properties_of(schema)
    return {
        name: value
        for name, value in args.items()
        if (isinstance(required, list) and name in required)
        or (name in properties and share(name if isinstance(value, bool) else str(value), known) >= 0.5)
    }
