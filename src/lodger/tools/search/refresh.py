"""Brings the stored passages in line with the workspace and the granted folders."""

import time
from itertools import islice
from pathlib import Path
from sqlite3 import Connection

from lodger.config import Settings
from lodger.core.errors import ToolError
from lodger.core.text import storable
from lodger.store.terms import stored_terms
from lodger.tools.documents import file_text
from lodger.tools.search.passages import split, telling_part
from lodger.tools.search.scan import FoundFile, scan
from lodger.tools.search.scope import Scope
from lodger.tools.shared_folder import located, shared_link

LARGEST_FILE = 20_000_000  # bytes
MOST_CHARACTERS = 200_000  # of a file
MOST_IN_FILE = 1000  # passages
MOST_PASSAGES = 200_000  # past this, a file gets only its first passage
_FILES_A_COMMIT = 500


def refresh(db: Connection, settings: Settings, scope: Scope, seconds: float) -> int:
    """Reads changed files, newest first, for about `seconds`. Returns how many are left."""
    began = time.time()
    found = scan(settings, scope.folders)
    known = dict(db.execute("SELECT path, stamp FROM files"))
    gone = list(filter(scope.holds, known.keys() - found.keys()))
    changed = [path for path, file in found.items() if known.get(path) != file.stamp]
    if not gone and not changed:
        return 0
    changed.sort(key=lambda path: found[path].changed)
    removed = sum(_forget(db, path) for path in gone)
    count = db.execute("SELECT count(*) FROM passages").fetchone()[0]
    deadline, link = time.monotonic() + seconds, shared_link(settings)
    while changed:
        path = changed.pop()
        file = found[path]
        most = MOST_IN_FILE if count < MOST_PASSAGES else 1
        real = located(settings.workspace, link, path)
        added, dropped = _store(db, path, file, _read(real, file, most))
        count, removed = count + added - dropped, removed + dropped
        stamp = file.stamp if _is_settled(file, began) else None
        db.execute("REPLACE INTO files VALUES (?, ?)", (path, stamp))
        if time.monotonic() > deadline:
            break
        if not removed and len(changed) % _FILES_A_COMMIT == 0:
            db.commit()
    # Better unfound than found with text that it no longer has.
    removed += sum(_forget(db, path) for path in changed if known.get(path) is not None)
    if removed:
        _merge(db)
    db.commit()
    return len(changed)


def forget_beyond(db: Connection, scope: Scope) -> None:
    paths = [path for (path,) in db.execute("SELECT path FROM files") if not scope.holds(path)]
    if sum(_forget(db, path) for path in paths):
        _merge(db)


def _merge(db: Connection) -> None:
    """FTS5 keeps deleted terms until it merges."""
    db.execute("INSERT INTO words (words) VALUES ('optimize')")


def _is_settled(file: FoundFile, now: float) -> bool:
    """A second write within one tick of the file system's clock would leave the stamp as it is."""
    tick = 2 if file.changed * 100 % 1 == 0 else 0.05
    return abs(now - file.changed) > tick


def _read(path: Path, file: FoundFile, most: int) -> list[tuple[int, str]]:
    if not 0 < file.size <= LARGEST_FILE:
        return []
    try:
        text = file_text(path, MOST_CHARACTERS)
    except (OSError, ToolError):
        return []
    return list(islice(split(storable(text)), most))


def _forget(db: Connection, path: str) -> int:
    db.execute("DELETE FROM files WHERE path = ?", (path,))
    return db.execute("DELETE FROM passages WHERE path = ?", (path,)).rowcount


def _store(
    db: Connection, path: str, file: FoundFile, passages: list[tuple[int, str]]
) -> tuple[int, int]:
    """How many were added and dropped. An unchanged passage keeps its row, and so its vector."""
    old = dict(db.execute("SELECT text, id FROM passages WHERE path = ?", (path,)))
    first_lines = {text: line for line, text in reversed(passages)}
    added = 0
    for text, line in reversed(first_lines.items()):
        facts = (line, file.untrusted, file.modified)
        if text in old:
            db.execute(
                "UPDATE passages SET line = ?, untrusted = ?, modified = ? WHERE id = ?",
                (*facts, old.pop(text)),
            )
            continue
        row = db.execute(
            "INSERT INTO passages (line, untrusted, modified, path, text) VALUES (?, ?, ?, ?, ?)",
            (*facts, path, text),
        ).lastrowid
        terms = " ".join(stored_terms(f"{telling_part(path)}\n{text}"))
        db.execute("INSERT INTO words (rowid, terms) VALUES (?, ?)", (row, terms))
        added += 1
    db.executemany("DELETE FROM passages WHERE id = ?", [(row,) for row in old.values()])
    return added, len(old)
