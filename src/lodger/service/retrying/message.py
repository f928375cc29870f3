"""The message that a retry or an edit sends. Nobody's words change hands on the way."""

from collections.abc import Sequence

from msgspec import structs

from lodger.core.messages import Part
from lodger.core.turn import Submission, TurnOptions


def edited(old: Submission, text: str) -> Submission:
    """Words that came from someone else stay theirs, or an edit would turn them into orders."""
    if text == old.text:
        return old
    options = structs.replace(old.options, briefing=False)
    parts = _attributed(text, [part for part in old.parts if part.author != "owner"])
    return structs.replace(old, text=text, parts=parts, spoken=False, options=options)


def joined(sent: Sequence[Submission]) -> Submission:
    """Messages that were answered together, as one."""
    worded = [each for each in sent if each.text.strip()]
    parts = [p for each in worded for p in each.parts or [Part(each.text, "owner", trusted=True)]]
    return structs.replace(
        sent[0],
        text="\n\n".join(each.text for each in worded),
        parts=tuple(parts) if any(each.parts for each in worded) else (),
        images=tuple(image for each in sent for image in each.images),
        uploads=tuple(dict.fromkeys(path for each in sent for path in each.uploads)),
    )


def options_for(first: TurnOptions, now: TurnOptions) -> TurnOptions:
    """Approvals are as whoever asks now has them, and the first attempt's limits still hold."""
    return structs.replace(
        now,
        tools=first.tools,
        rules=first.rules,
        schema=first.schema if now.schema is None else now.schema,
        room=first.room or now.room,
        briefing=first.briefing and not now.room,
    )


def _attributed(text: str, quoted: Sequence[Part]) -> tuple[Part, ...]:
    parts, rest = [], text
    for part in quoted:
        before, found, rest = rest.partition(part.text)
        if not found:  # it was reworded, and nobody can tell whose words are whose
            return (Part(text, "stranger"),)
        parts += [Part(before.strip(), "owner", trusted=True), part]
    if not parts or any(part.text in rest for part in quoted):
        return (Part(text, "stranger"),) if parts else ()
    parts.append(Part(rest.strip(), "owner", trusted=True))
    return tuple(part for part in parts if part.text)
