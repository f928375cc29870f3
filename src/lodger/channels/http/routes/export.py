"""Exporting a conversation."""

import io
import tempfile
from contextlib import ExitStack
from typing import BinaryIO, Literal

from lodger.app import App
from lodger.channels.http.routes.files import FileDownload
from lodger.channels.http.routing import Routes
from lodger.core.text import storable
from lodger.store.conversations import Conversation
from lodger.store.export import Exported, as_markdown, exported
from lodger.tools.threads import beside_store

routes = Routes()


@routes("GET /api/conversations/{sessionId}/export")
async def export_conversation(
    app: App, session_id: str, form: Literal["markdown", "json", "zip"] = "markdown"
) -> Exported | FileDownload:
    """All of it as Markdown, as JSON with every message and figure, or both with its files."""
    store, conversation = app.store, app.store.conversations.get(session_id)
    if form == "zip":
        archive = await beside_store(store, lambda: _zipped(app, conversation))
        return FileDownload(archive, f"{session_id}.zip")
    whole = await beside_store(store, lambda: exported(store, conversation))
    if form == "json":
        return whole
    return FileDownload(io.BytesIO(storable(as_markdown(whole)).encode()), f"{session_id}.md")


def _zipped(app: App, conversation: Conversation) -> BinaryIO:
    from lodger.service.export_zip import write_zip

    with ExitStack() as on_failure:
        archive = on_failure.enter_context(tempfile.TemporaryFile(dir=app.settings.home))
        write_zip(app.store, app.settings, [conversation], archive)
        archive.seek(0)
        on_failure.pop_all()
        return archive
