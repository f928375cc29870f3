"""Files in and out, and voice messages."""

import asyncio
import os
from collections.abc import AsyncGenerator, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, BinaryIO, Literal
from urllib.parse import quote

from msgspec import Meta, Struct
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request
from starlette.responses import StreamingResponse

from lodger.app import App
from lodger.channels.http.bodies import read_bytes
from lodger.channels.http.routing import NO_STORE, Routes
from lodger.channels.http.streams import while_connected
from lodger.channels.photos import photo_for_model
from lodger.channels.uploads import FOLDER, MAX_UPLOAD_BYTES, accept_upload, with_upload
from lodger.core.errors import NotFoundError, TooLargeError, UsageError
from lodger.core.turn import Submission
from lodger.service.sent_copies import open_as_sent, open_as_today
from lodger.tools.threads import beside_store

FORM_OVERHEAD_BYTES = 65536
CHUNK_BYTES = 2**18
VERSION_HEADER = "Lodger-File-Version"

TurnOrNone = Annotated[int, Meta(ge=0, le=2**53)]

routes = Routes()


class SavedUpload(Struct):
    path: str
    size: int


class SentFileState(Struct):
    copy: Literal["kept", "dropped", "none"]


class Transcription(Struct):
    text: str


class FileDownload(StreamingResponse):
    """Always an attachment of no type, so that a browser never runs it as a page of ours."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        disposition = f"attachment; filename*=UTF-8''{quote(os.fsencode(name), safe='')}"
        headers = {"Content-Disposition": disposition, **NO_STORE}
        super().__init__(_chunks(file), headers=headers, media_type="application/octet-stream")


@routes("POST /api/uploads", status=201, takes_file=True)
async def upload(app: App, request: Request, name: str = "") -> SavedUpload:
    """Keep a file in the workspace. Name its path in a message's `uploads`."""
    sent_name, data = await read_file(request)
    name = name or sent_name or "file"
    path, _ = await asyncio.to_thread(accept_upload, app.settings.workspace, name, data)
    return SavedUpload(path, len(data))


@routes("GET /api/uploads/{name}")
async def download_upload(
    app: App, name: str, turn_id: TurnOrNone = 0, today: bool = False
) -> FileDownload:
    """A file that was uploaded. With `turnId`, as it was when that message was sent."""
    return await _download(app, turn_id, _upload_path(f"{FOLDER}/{name}"), today)


@routes("GET /api/conversations/{sessionId}/file")
async def download_file(
    app: App, session_id: str, path: str, turn_id: TurnOrNone = 0, today: bool = False
) -> FileDownload:
    """One of a record's `files` as it was handed over: by the turn `turnId`, or else last."""
    records = app.store.records.each(session_id)
    senders = [record.files_of or record.turn_id for record in records if path in record.files]
    if not senders or (turn_id and turn_id not in senders):
        raise NotFoundError("That file was not sent in this conversation.")
    return await _download(app, turn_id or senders[-1], path, today)


@routes("GET /api/sent-files/{turnId}")
async def describe_sent_file(app: App, turn_id: TurnOrNone, path: str) -> SentFileState:
    """Whether there is a copy of a file that a turn was sent or handed over."""
    copy = app.store.sent_files.find(turn_id, path)
    return SentFileState("none" if copy is None else "kept" if copy.kept else "dropped")


@routes("POST /api/transcriptions", takes_file=True)
async def transcribe(app: App, request: Request) -> Transcription:
    """The words of a voice message, heard on this machine. Needs the `voice` extra."""
    from lodger import voice

    _, data = await read_file(request)
    hearing = voice.in_background(voice.transcribe, app.settings, data)
    return Transcription(await while_connected(request.receive, hearing))


def attach_upload(app: App, submission: Submission, path: str) -> Submission:
    with open_as_today(app.settings, _upload_path(path)) as file:
        data = file.read(MAX_UPLOAD_BYTES)
    return with_upload(submission, path, photo_for_model(Path(path).name, data))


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


async def _download(app: App, turn_id: int, path: str, today: bool) -> FileDownload:
    as_sent = partial(open_as_sent, app.store, app.settings, turn_id, path)
    copy = None if today else await beside_store(app.store, as_sent)
    response = FileDownload(copy or open_as_today(app.settings, path), Path(path).name)
    response.headers[VERSION_HEADER] = "as-sent" if copy else "today"
    return response


def _upload_path(path: str) -> str:
    folder, _, name = path.partition("/")
    if folder != FOLDER or name in ("", ".", "..") or "/" in name or "\0" in name:
        raise NotFoundError(f"There is no upload {path[:100]!r}. POST /api/uploads makes one.")
    return path


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        while chunk := file.read(CHUNK_BYTES):
            yield chunk
