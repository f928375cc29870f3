"""`/usage`: what a conversation has used, and what all of them have this month."""

from datetime import datetime, tzinfo

from lodger.core.record import Usage, dollars
from lodger.store.store import Store
from lodger.store.usage import usage_by_month


def conversation_usage(store: Store, session_id: str) -> str:
    def requested(session_id: str) -> list[Usage]:
        return [record.usage for record in store.records.each(session_id) if record.usage.requests]

    turns = requested(session_id)
    sides = [
        used for side in store.conversations.side_tasks(session_id) for used in requested(side.id)
    ]
    used = sum([*turns, *sides], Usage())
    return (
        f"Turns: {len(turns)}. Model requests: {used.requests}, in {used.model_seconds:.1f} s. "
        f"Tokens: {used.input_tokens:,} in ({used.cached_tokens:,} cached), "
        f"{used.output_tokens:,} out."
    ) + (f" Cost: {dollars(used.cost)}." if used.cost else "")


def month_usage(store: Store, zone: tzinfo) -> str:
    """Empty if no model was used this month."""
    newest = usage_by_month(store.db, zone, 1)
    if not newest or newest[0].month != f"{datetime.fromtimestamp(store.clock(), zone):%Y-%m}":
        return ""
    used = newest[0].total
    turns = f"{used.turns:,} turn{'' if used.turns == 1 else 's'}"
    cost = f", {dollars(used.cost)}" if used.cost else ""
    tokens = used.input_tokens + used.output_tokens
    return f"This month, in all conversations: {turns}, {tokens:,} tokens{cost}."
