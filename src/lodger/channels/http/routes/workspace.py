"""The workspace's files: browse, download and edit."""

import asyncio
from typing import Annotated

from msgspec import Meta

from lodger.app import App
from lodger.channels.http.routes.files import FileDownload
from lodger.channels.http.routing import Limit, Routes
from lodger.safe_files import open_regular
from lodger.service.workspace.browsing import FolderPage, WorkspaceBrowser, explained
from lodger.service.workspace.saving import SavedText, TextEdit, TextSaver
from lodger.service.workspace.texts import EditableText, read_text
from lodger.tools.threads import beside_store

Offset = Annotated[int, Meta(ge=0)]

routes = Routes()


@routes("GET /api/workspace")
async def list_folder(
    app: App, path: str = "", q: str = "", offset: Offset = 0, limit: Limit = 200
) -> FolderPage:
    """A folder's entries, folders first. With `q`, those whose name holds it."""
    return await asyncio.to_thread(_browser(app).list, path, q, offset, limit)


@routes("GET /api/workspace/file")
async def download_workspace_file(app: App, path: str) -> FileDownload:
    """Any file in the workspace, as it is now."""
    with explained("open", path):
        return FileDownload(open_regular(_browser(app).place(path).real), path.rpartition("/")[2])


@routes("GET /api/workspace/text")
async def get_text(app: App, path: str) -> EditableText:
    """A text file to edit, or the reason why it can't be edited."""
    browser = _browser(app)
    place = browser.place(path)
    with explained("open", path):
        found = await asyncio.to_thread(read_text, place)
    found.last_save = TextSaver(app.service, browser).last_save(place)
    return found


@routes("PUT /api/workspace/text")
async def save_text(app: App, body: TextEdit) -> SavedText:
    """Create or save a text file. 409 if it is not the `version` that was read."""
    saver = TextSaver(app.service, _browser(app))
    return await beside_store(app.store, lambda: saver.save(body))


def _browser(app: App) -> WorkspaceBrowser:
    return WorkspaceBrowser(app.settings, app.store.clock)
