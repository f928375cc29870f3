"""What came of an undo, and how it is put to the owner and to the model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from lodger.core.changes import Change
from lodger.undo.listing import Remark, bounded

MOST_SHOWN = 20
MOST_TOLD = 6
_DONE = {"created": "Brought back", "deleted": "Removed", "moved": "Moved"}

Quoter = Callable[[str], str]  # marks the words that are not lodger's own


@dataclass
class UndoOutcome:
    """`asking`: nothing was changed, since that would overwrite the `conflicts`."""

    state: Literal["done", "asking", "failed"]
    redo: bool
    session_id: str
    request: str  # how the turn's message begins
    changes: Sequence[Change] = ()  # those that the undo itself made
    conflicts: Sequence[Remark] = ()  # those that wait for an answer, or that were kept
    remarks: list[Remark] = field(default_factory=list)  # what can't be put back

    @property
    def verb(self) -> str:
        return "redo" if self.redo else "undo"

    def in_words(self, quote: Quoter, here: str | None) -> str:
        """`here` is the conversation in which it is read."""
        turn = f"the turn {quote(self.request)}"
        if self.session_id != here:
            turn += f" of the conversation {quote(self.session_id)}"
        conflicts, remarks = _lines(self.conflicts, quote), _lines(self.remarks, quote)
        if self.state == "asking":
            lead = f"Nothing was changed. To {self.verb} {turn} would overwrite other work:"
            return _paragraph(lead, conflicts)
        did = "Redid" if self.redo else "Took back"
        if self.changes:
            lead = f"{did} {'part of ' if conflicts or remarks else ''}{turn}:"
        else:
            why = "" if conflicts or remarks else " All is already as that would leave it."
            lead = f"{did} nothing of {turn}.{why}"
        parts = [
            _paragraph(lead, [_deed(each, quote) for each in bounded(self.changes, MOST_SHOWN)]),
            _paragraph("Kept as it is:", conflicts) if conflicts else "",
            _paragraph(f"Could not {self.verb}:", remarks) if remarks else "",
        ]
        return "\n\n".join(filter(None, parts))

    def for_model(self, moment: str) -> str:
        deeds = "; ".join(_deed(each, quoted) for each in bounded(self.changes, MOST_TOLD))
        did = "redid" if self.redo else "undid"
        return f"(At {moment} the user {did} your changes for {quoted(self.request)}. {deeds}.)"


def quoted(text: str) -> str:
    return f'"{" ⏎ ".join(text.splitlines())}"'


def _deed(change: Change, quote: Quoter) -> str:
    what = ("" if change.kind == "file" else f"the {change.kind} ") + quote(change.name)
    if not change.name:
        what = f"{change.count:,} more {change.kind}{'s' if change.count > 1 else ''}"
    to = f" to {quote(change.to)}" if change.to else ""
    return f"{_DONE.get(change.action, 'Restored')} {what}{to}"


def _lines(remarks: Sequence[Remark], quote: Quoter) -> list[str]:
    lines = [text.format(quote(name)) for text, name in remarks[:MOST_SHOWN]]
    rest = len(remarks) - len(lines)
    return [*lines, f"and {rest:,} more"] if rest else lines


def _paragraph(lead: str, lines: Sequence[str]) -> str:
    return "\n".join([lead, *(f"- {line}" for line in lines)])
