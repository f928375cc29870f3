"""Cuts a text to the room it has, and saves the whole of it where `read_file` can page it."""

import os
from contextlib import suppress
from pathlib import Path

from lodger.core.text import digest
from lodger.safe_files import open_folder, scan_folder, write_atomically

FOLDER = ".results"
FILES_KEPT = 100


def fit(text: str, room: int, workspace: Path, untrusted: bool) -> str:
    if len(text) <= room:
        return text
    return shorten(
        text, room, kept_whole(text, workspace, untrusted, "; read_file pages through it")
    )


def kept_whole(text: str, workspace: Path, untrusted: bool, advice: str = "") -> str:
    """Saves the text, and says where."""
    try:
        return f"All of it is in the file {_save(text, workspace, untrusted)}{advice}."
    except OSError as error:
        return f"The rest could not be saved: {error.strerror}."


def shorten(text: str, room: int, remark: str = "") -> str:
    """Keeps the start and the end, where a question or an error tends to be."""
    if len(text) <= room:
        return text
    head, tail = room * 2 // 3, room // 3
    gap = f"{len(text) - head - tail:,} characters cut. {remark}".strip()
    return f"{text[:head]}\n[{gap}]\n{text[len(text) - tail :]}"


def _save(text: str, workspace: Path, untrusted: bool) -> Path:
    data = text.encode()
    folder = Path(FOLDER, "untrusted" if untrusted else "")
    path = folder / f"{digest(data, 8)}.txt"
    write_atomically(workspace / path, data)
    with scan_folder(workspace / folder) as entries:
        files = [(e.stat().st_mtime, e.name) for e in entries if e.is_file(follow_symlinks=False)]
    with open_folder(workspace / folder) as handle, suppress(FileNotFoundError):
        for _, name in sorted(files)[:-FILES_KEPT]:
            os.unlink(name, dir_fd=handle)
    return path
