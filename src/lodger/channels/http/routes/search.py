"""Searching conversations."""

from lodger.app import App
from lodger.channels.http.routing import Limit, Routes
from lodger.store.search import ConversationHits, Hit

routes = Routes()


@routes("GET /api/search")
async def search(app: App, q: str, limit: Limit = 50, session_id: str = "") -> list[Hit]:
    """Messages, notices and titles with these words, which may be half typed."""
    return app.store.search.messages(q, limit, session_id)


@routes("GET /api/search/conversations")
async def search_conversations(app: App, q: str, limit: Limit = 20) -> list[ConversationHits]:
    """The same by conversation, each with its first three hits."""
    return app.store.search.conversations(q, limit)
