"""Searching conversations."""

from lodger.app import App
from lodger.channels.http.routing import Limit, Routes
from lodger.store.search import Hit

routes = Routes()


@routes("GET /api/search")
async def search(app: App, q: str, limit: Limit = 50) -> list[Hit]:
    """Messages of any conversation that hold these words."""
    return app.store.search.messages(q, limit)
