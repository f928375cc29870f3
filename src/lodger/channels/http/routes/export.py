"""Exporting a conversation."""

import io
from typing import Literal

from lodger.app import App
from lodger.channels.http.routes.files import Download
from lodger.channels.http.routing import Routes
from lodger.store.export import Exported, as_markdown, exported

routes = Routes()


@routes("GET /api/conversations/{sessionId}/export")
async def export_conversation(
    app: App, session_id: str, form: Literal["markdown", "json"] = "markdown"
) -> Exported | Download:
    """All of it as Markdown, or as JSON with every message and figure."""
    whole = exported(app.store, app.store.conversations.get(session_id))
    if form == "json":
        return whole
    return Download(io.BytesIO(as_markdown(whole).encode()), f"{session_id}.md")
