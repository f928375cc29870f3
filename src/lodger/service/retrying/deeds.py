"""What an earlier attempt did, in words."""

from collections.abc import Iterable, Sequence

from lodger.core.changes import Change
from lodger.core.record import TurnRecord, headline
from lodger.store.history import ChangeHistory
from lodger.undo.outcome import Quoter

MOST_NAMED = 6


def changes_in_place(
    history: ChangeHistory, ended: Iterable[TurnRecord], quote: Quoter
) -> list[str]:
    """Changes to files, facts and schedules that were not taken back."""
    found = []
    for record in ended:
        entry = history.find(record.turn_id)
        if record.answered_with is None and not (entry and entry.undone is not None):
            found += [_in_words(change, quote) for change in record.changes]
    return list(dict.fromkeys(found))


def beyond_undo(history: ChangeHistory, ended: Iterable[TurnRecord], quote: Quoter) -> list[str]:
    """Such as mail that was sent."""
    entries = filter(None, (history.find(record.turn_id) for record in ended))
    remarks = (remark for entry in entries for remark in entry.beyond)
    return list(dict.fromkeys(text.format(quote(name)) for text, name in remarks))


def remark_on(standing: Sequence[str]) -> str:
    named, more = "; ".join(standing[:MOST_NAMED]), len(standing) - MOST_NAMED
    rest = f"; and {more:,} more" if more > 0 else ""
    return named and f"What the earlier attempt did still stands: {named}{rest}."


def _in_words(change: Change, quote: Quoter) -> str:
    if not change.name:
        return f"{change.count:,} more {change.kind}s {change.action}"
    to = f" to {quote(change.to)}" if change.to else ""
    return f"the {change.kind} {quote(headline(change.name))} was {change.action}{to}"
