"""Cuts a text to the room it has, and saves the whole of it where `read_file` can page it."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

FOLDER = ".results"
FILES_KEPT = 100


def fit(text: str, room: int, workspace: Path, untrusted: bool) -> str:
    if len(text) <= room:
        return text
    try:
        saved = _save(text, workspace, untrusted)
        rest = f"All of it is in the file {saved}; read_file pages through it."
    except OSError as error:
        rest = f"The rest could not be saved: {error.strerror}."
    return shorten(text, room, rest)


def shorten(text: str, room: int, remark: str = "") -> str:
    """Keeps the start and the end, where a question or an error tends to be."""
    if len(text) <= room:
        return text
    head, tail = room * 2 // 3, room // 3
    gap = f"{len(text) - head - tail:,} characters cut. {remark}".strip()
    return f"{text[:head]}\n[{gap}]\n{text[len(text) - tail :]}"


def _save(text: str, workspace: Path, untrusted: bool) -> Path:
    data = text.encode()
    name = f"{hashlib.sha256(data).hexdigest()[:8]}.txt"
    parts = (FOLDER, "untrusted") if untrusted else (FOLDER,)
    # A sandboxed command can plant links in the workspace; none may lead this write out of it.
    folder = os.open(workspace, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for part in parts:
            with suppress(FileExistsError):
                os.mkdir(part, dir_fd=folder)
            inner = os.open(part, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
            os.close(folder)
            folder = inner
        _make_way(folder, name)
        handle = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
        with open(handle, "wb") as file:
            file.write(data)
    finally:
        os.close(folder)
    return Path(*parts, name)


def _make_way(folder: int, name: str) -> None:
    with os.scandir(folder) as entries:
        files = [(e.stat().st_mtime, e.name) for e in entries if e.is_file(follow_symlinks=False)]
    for doomed in (name, *(old for _, old in sorted(files)[: 1 - FILES_KEPT])):
        with suppress(FileNotFoundError):
            os.unlink(doomed, dir_fd=folder)
