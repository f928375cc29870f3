"""Checks a move before it runs: each value must come from where its slot says."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from lodger.core.messages import Json
from lodger.core.moves import Slot
from lodger.guided.grammar import ChosenMove, Things, line_of
from lodger.guided.grounding import phrases, share, stems, telling, words
from lodger.guided.inventory import ENOUGH, fitted
from lodger.guided.rounds import Deed, Round
from lodger.guided.talk import ASK, choices_of, properties_of

RECENT_ROUNDS = 3
LONGEST_PHRASE = 6  # words
SOME = 0.3  # of an argument, which may have been put into another form
SPELT_OUT = 20  # a number up to this may have been said as a word
SHORTEST_FOUND = 3  # characters; any log holds a "5"

Objection = Literal["invented", "incomplete", "misfit", "quoted", "repeated", "unwanted"]


class Checked(NamedTuple):
    choice: ChosenMove
    objection: Objection | None = None
    faulty: tuple[Slot, ...] = ()  # the invented values
    undecided: tuple[str, list[object]] | None = None  # an argument, and the values to choose from
    is_guess: bool = False  # it holds a number that nobody wrote, though a word may have meant it


def request_of(rounds: Sequence[Round]) -> str:
    """The latest message; with the ones before it, if it answers a question about them."""
    first = len(rounds) - 1
    while first and ASK in rounds[first - 1].ending:
        first -= 1
    return "\n".join(each.message.text for each in rounds[first:][-RECENT_ROUNDS:])


def task_of(rounds: Sequence[Round]) -> str:
    return "\n".join([request_of(rounds), *rounds[-1].orders])


def check(choice: ChosenMove, rounds: Sequence[Round], things: Things, system: str) -> Checked:
    move, written = choice
    this, recent = rounds[-1], rounds[-RECENT_ROUNDS:]
    if move.verb == ASK and _hands_back(written[ASK], this.message.text):
        return Checked(choice, "misfit")
    if not move.tool:
        return Checked(choice)
    if any(_repeats(choice, deed) for deed in this.deeds):
        return Checked(choice, "repeated")
    dense = "".join(line_of(written).split())
    if any(dense in "".join(text.split()) for each in rounds for text in each.findings):
        return Checked(choice, "quoted")
    said = [*(each.message.content for each in recent), *this.orders]
    known = [*said, *(text for each in recent for text in each.findings)]
    known += [each.reply.text for each in recent if each.reply]
    if move.is_listed:
        fit = fitted(move, written[move.verb], [this.message.text, *known], system)
        trimmed = ChosenMove(move, {move.verb: fit.args})
        if any((deed.call.name, deed.call.args) == (move.tool, fit.args) for deed in this.deeds):
            return Checked(trimmed, "repeated")
        figures = [str(value) for value in fit.args.values() if type(value) in (int, float)]
        is_guess = any(share(figure, known) < SOME for figure in figures)
        return Checked(trimmed, "misfit" if fit.is_misfit else None, (), fit.undecided, is_guess)
    if move.parameters is not None:
        return _check_arguments(choice, move.parameters, [*known, system])
    chosen = [written[slot.key] for slot in move.slots if slot.source == "seen"]
    # What a list holds already is no source for what to add to it.
    own = [deed.result.text for deed in this.glanced if deed.subject in chosen]
    sources = {
        "known": known,
        "figures": known,
        "elsewhere": [text for text in known if text not in own],
        "gist": [*said, *chosen],
        "needed": [task_of(rounds)],
    }
    faulty = []
    for slot in move.slots:
        value = written[slot.key].strip()
        texts = sources.get(slot.source, said) if len(value) >= SHORTEST_FOUND else said
        is_echo = (value in chosen and not slot.topic) or _is_echo(value, slot, choice)
        if is_echo or not _holds(slot, value, texts, things):
            faulty.append(slot)
    if any(slot.source == "needed" for slot in faulty):
        return Checked(choice, "incomplete", tuple(faulty))
    return Checked(choice, "invented" if faulty else None, tuple(faulty))


def sound_values(
    slot: Slot, choice: ChosenMove, rounds: Sequence[Round], things: Things
) -> list[str]:
    """What a faulty value may be mended to; nothing, if the model must compose it again."""
    if slot.source == "figures":
        return []
    if slot.topic:
        return [thing.label for thing in things.get(slot.topic, ())]
    request = request_of(rounds)
    if slot.source == "gist":  # the answer to a question is no part of what was asked for
        request = request.partition("\n")[0]
    values = [*phrases(request, LONGEST_PHRASE), *[""] * slot.optional]
    if slot.source == "gist":
        values.append(request[:300])
    if slot.source in ("known", "elsewhere"):
        found = (text for each in reversed(rounds[-RECENT_ROUNDS:]) for text in each.findings)
        values += phrases("\n".join(found), 1)
    return [value for value in dict.fromkeys(values) if not _is_echo(value, slot, choice)]


def _hands_back(question: str, said: str) -> bool:
    """A small model that lacks an answer asks the user their own question."""
    return telling(question) <= stems(said) and share(said, [question]) >= ENOUGH


def _is_echo(value: str, slot: Slot, choice: ChosenMove) -> bool:
    """A small model fills one slot from another, as a reminder's text from its time."""
    others = [choice.written[each.key] for each in choice.move.slots if each is not slot]
    if slot.source == "gist":
        return any(words(value) <= words(other) for other in others)
    return slot.source in ("known", "elsewhere") and value in others


def _repeats(choice: ChosenMove, deed: Deed) -> bool:
    """A small model goes over a step again, often in slightly other words."""
    move, written = choice
    if deed.verb != move.verb or not (deed.ok and move.changes):
        return deed.move == written
    values = " ".join(map(str, written.values()))
    return words(values) <= words(" ".join([*map(str, deed.move.values()), deed.result.text]))


def _holds(slot: Slot, value: str, sources: Sequence[str], things: Things) -> bool:
    if not value:
        return slot.optional
    if slot.source == "seen":
        return any(thing.label == value for thing in things.get(slot.topic, ()))
    if slot.source == "figures":
        value = " ".join(word for word in words(value) if word.isdigit())
        is_spelt_out = not re.search(r"\d", "".join(sources))
        return is_spelt_out or share(value, sources) >= SOME
    if slot.source == "needed" and not re.search(r"\d", "".join(sources)):
        value = re.sub(r"\d", "", value).strip(" :") or value  # "ten" may have become 10
    return slot.source == "free" or not stems(value) or share(value, sources) >= ENOUGH


def _check_arguments(choice: ChosenMove, schema: Json, known: Sequence[str]) -> Checked:
    """For a tool that teaches no slots. A small model fills in what nobody spoke of."""
    verb, required = choice.move.verb, schema.get("required")
    kept: Json = {}
    for name, value in choice.written[verb].items():
        backing = share(name if isinstance(value, bool) else _values(value), known)
        if not (isinstance(required, list) and name in required):
            kept |= {name: value} if backing >= ENOUGH else {}
            continue
        is_small = isinstance(value, int | float) and abs(value) <= SPELT_OUT
        if backing < SOME and not (is_small or choices_of(properties_of(schema).get(name, {}))):
            return Checked(choice, "invented")
        kept[name] = value
    return Checked(ChosenMove(choice.move, {verb: kept}))


def _values(value: object) -> str:
    if isinstance(value, dict):
        return " ".join(map(_values, value.values()))
    return " ".join(map(_values, value)) if isinstance(value, list) else str(value)
