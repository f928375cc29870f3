"""Files in and out, and voice messages."""

import asyncio
import os
from collections.abc import AsyncGenerator, Iterator
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from msgspec import Struct
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request
from starlette.responses import StreamingResponse

from lodger.app import App
from lodger.channels.http.bodies import read_bytes
from lodger.channels.http.routing import NO_STORE, Routes
from lodger.channels.http.streams import while_connected
from lodger.channels.uploads import FOLDER, MAX_UPLOAD_BYTES, save_upload, with_upload
from lodger.core.errors import NotFoundError, TooLargeError, UsageError
from lodger.core.turn import Submission
from lodger.safe_files import open_regular

FORM_OVERHEAD_BYTES = 65536
CHUNK_BYTES = 2**18

routes = Routes()


class Upload(Struct):
    path: str
    size: int


class Transcript(Struct):
    text: str


class Download(StreamingResponse):
    """Always an attachment of no type, so that a browser never runs it as a page of ours."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        disposition = f"attachment; filename*=UTF-8''{quote(os.fsencode(name), safe='')}"
        headers = {"Content-Disposition": disposition, **NO_STORE}
        super().__init__(_chunks(file), headers=headers, media_type="application/octet-stream")


@routes("POST /api/uploads", status=201, takes_file=True)
async def upload(app: App, request: Request, name: str = "") -> Upload:
    """Keep a file in the workspace. Name its path in a message's `uploads`."""
    sent_name, data = await read_file(request)
    path = await asyncio.to_thread(save_upload, app.settings.workspace, name or sent_name, data)
    return Upload(path, len(data))


@routes("GET /api/uploads/{name}")
async def download_upload(app: App, name: str) -> Download:
    """A file that was uploaded."""
    return Download(_open_upload(app, f"{FOLDER}/{name}"), name)


@routes("GET /api/conversations/{sessionId}/file")
async def download_file(app: App, session_id: str, path: str) -> Download:
    """A file that the agent handed over: `path` is one of a turn record's `files`."""
    if not any(path in record.files for record in app.store.records.each(session_id)):
        raise NotFoundError("That file was not sent in this conversation.")
    return Download(_open(Path(path)), Path(path).name)


@routes("POST /api/transcriptions", takes_file=True)
async def transcribe(app: App, request: Request) -> Transcript:
    """The words of a voice message, heard on this machine. Needs the `voice` extra."""
    from lodger import voice

    _, data = await read_file(request)
    hearing = voice.in_background(voice.transcribe, app.settings, data)
    return Transcript(await while_connected(request.receive, hearing))


def attach_upload(app: App, submission: Submission, path: str) -> Submission:
    with _open_upload(app, path) as file:
        return with_upload(submission, path, file.read(MAX_UPLOAD_BYTES))


async def read_file(request: Request) -> tuple[str, bytes]:
    """The name and content of a raw body, or of a form's file."""
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return "", await read_bytes(request, MAX_UPLOAD_BYTES)
    body = await read_bytes(request, MAX_UPLOAD_BYTES + FORM_OVERHEAD_BYTES)

    async def once() -> AsyncGenerator[bytes]:
        yield body

    try:
        form = await MultiPartParser(request.headers, once(), max_files=1).parse()
    except (MultiPartException, ValueError) as error:
        raise UsageError(f"Can't read the form: {error}") from None
    try:
        file = next((part for part in form.values() if isinstance(part, UploadFile)), None)
        if file is None:
            raise UsageError("The form holds no file. Send one, as in: curl -F file=@notes.txt")
        if (file.size or 0) > MAX_UPLOAD_BYTES:
            raise TooLargeError(f"The file is over {MAX_UPLOAD_BYTES >> 20} MiB.")
        return file.filename or "", await file.read()
    finally:
        await form.close()


def _open_upload(app: App, path: str) -> BinaryIO:
    folder, _, name = path.partition("/")
    if folder != FOLDER or name in ("", ".", "..") or "/" in name or "\0" in name:
        raise NotFoundError(f"There is no upload {path[:100]!r}. POST /api/uploads makes one.")
    return _open(app.settings.workspace / FOLDER / name)


def _open(path: Path) -> BinaryIO:
    try:
        return open_regular(path)
    except OSError as error:
        raise NotFoundError(f"Can't open {path.name[:100]!r}: {error.strerror}.") from None


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        while chunk := file.read(CHUNK_BYTES):
            yield chunk
