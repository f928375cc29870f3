"""Giving a conversation a title of the user's own."""

from lodger.core.errors import UsageError
from lodger.core.text import storable
from lodger.store.store import Store

MAX_TITLE_CHARS = 200


def rename(store: Store, session_id: str, wanted: str) -> str:
    """Returns the title as it is stored. The conversation keeps its place in the list."""
    title = " ".join(store.redact(storable(wanted)).split())
    if not 0 < len(title) <= MAX_TITLE_CHARS:
        raise UsageError(f"A title needs 1 to {MAX_TITLE_CHARS} characters.")
    with store.transaction():
        store.conversations.rename(store.conversations.get(session_id).id, title)
        store.search.note_title(session_id, title)
    return title
