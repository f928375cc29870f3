"""Reads what a log has gained, also across a rotation."""

import gzip
import os
import re
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, cast

from lodger.core.text import decode_text, digest, storable
from lodger.safe_files import open_regular, scan_folder
from lodger.store.sightings import LogPlace

MARK_BYTES = 256
MOST_BYTES = 4 * 2**20  # of one file, in one look
MOST_ROTATED = 4
WRITING_SECONDS = 2  # an open last line that is younger than this may not be whole

NOWHERE = LogPlace(0, 0, "")
_LOG_NAME = re.compile(r"[._-](log|out|err|jsonl|ndjson)$|^(sys)?log(\.txt)?$|^messages$", re.I)


def is_log(path: Path) -> bool:
    return bool(_LOG_NAME.search(path.name) or {"log", "logs"} & set(path.parts[-3:-1]))


def end_of(file: BinaryIO) -> LogPlace:
    return _place(file, os.fstat(file.fileno()).st_size)


def gained(path: Path, place: LogPlace) -> tuple[list[str], LogPlace]:
    """The new lines, and where they end. A log that was just rotated away may be missing."""
    try:
        file = open_regular(path)
    except FileNotFoundError:
        earlier = _rotated_lines(path, place)
        if earlier is None:
            raise
        return earlier, NOWHERE
    with file:
        status = os.fstat(file.fileno())
        is_same, goes_on = status.st_ino == place.inode, _holds(file, place)
        earlier = None if is_same and goes_on else _rotated_lines(path, place)
        start = place.offset if goes_on and earlier is None else 0
        skipped = max(status.st_size - start - MOST_BYTES, 0)
        file.seek(start + skipped)
        data = file.read(MOST_BYTES)
        if abs(time.time() - status.st_mtime) < WRITING_SECONDS and b"\0" not in data:
            data = data[: data.rfind(b"\n") + 1]
        gap = [f"(The first {skipped:,} new bytes were not read.)"] if skipped else []
        return [*(earlier or []), *gap, *_lines(data)], _place(file, start + skipped + len(data))


def _rotated_lines(path: Path, place: LogPlace) -> list[str] | None:
    """The rest of the file that was being read, and all of those that followed it."""
    later: list[str] = []
    for other in _rotated(path) if place != NOWHERE else ():
        with suppress(OSError, EOFError, zlib.error), _opened(other) as (file, inode):
            if (place.offset or inode == place.inode) and _holds(file, place):
                return [*_lines(file.read(MOST_BYTES)), *later]
            file.seek(0)
            later = [*_lines(file.read(MOST_BYTES)), *later]
    return None


def _rotated(path: Path) -> list[Path]:
    """Such as app.log.1, app.log-20270101.gz and app.1.log; the newest first."""
    stem, suffix = re.escape(path.stem), re.escape(path.suffix)
    mark = r"[._-](\d[\d._T-]*|old)"
    name = re.compile(rf"{stem}({suffix}{mark}|{mark}{suffix})(\.gz)?")
    with scan_folder(path.parent) as entries:
        found = [
            (-entry.stat(follow_symlinks=False).st_mtime_ns, entry.name)
            for entry in entries
            if name.fullmatch(entry.name)
        ]
    return [path.with_name(name) for _, name in sorted(found)[:MOST_ROTATED]]


@contextmanager
def _opened(path: Path) -> Iterator[tuple[BinaryIO, int]]:
    with open_regular(path) as file:
        plain = cast(BinaryIO, gzip.GzipFile(fileobj=file)) if path.suffix == ".gz" else file
        yield plain, os.fstat(file.fileno()).st_ino


def _holds(file: BinaryIO, place: LogPlace) -> bool:
    """If so, the file is left at that place."""
    return _mark(file, place.offset) == place.mark


def _place(file: BinaryIO, offset: int) -> LogPlace:
    return LogPlace(os.fstat(file.fileno()).st_ino, offset, _mark(file, offset))


def _mark(file: BinaryIO, offset: int) -> str:
    file.seek(max(offset - MARK_BYTES, 0))
    return digest(file.read(min(offset, MARK_BYTES)), 16)


def _lines(data: bytes) -> list[str]:
    text = storable(decode_text(data)) if data else ""
    return [line.rstrip() for line in text.splitlines() if line.strip()]
