"""Compares the workspace with how it was last seen, and copies the files that are new."""

import errno
import os
import stat
import time
import zlib
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import partial
from operator import attrgetter
from pathlib import Path

import msgspec
from msgspec import structs

from lodger.safe_files import TEMPORARY_NAME, open_folder, open_regular
from lodger.tools.shared_folder import SharedLink, located
from lodger.undo.nodes import ROOT, Node, PathEdit, folders_above, is_folder, same
from lodger.undo.tripwire import Tripwire
from lodger.undo.vault import Vault

LARGEST_SHARE = 16  # one file may take this fraction of the budget
SMALL_FILE = 2**20
DEEPEST = 200
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG)
_STAMPED = attrgetter("st_mode", "st_ino", "st_size", "st_mtime_ns", "st_ctime_ns")
_decode_node = msgspec.msgpack.Decoder(Node).decode


class Survey:
    """One look. `left_out` holds case-folded paths."""

    def __init__(
        self, vault: Vault, workspace: Path, left_out: Collection[str], link: SharedLink | None
    ) -> None:
        self._vault, self._db, self._place = vault, vault.db, partial(located, workspace, link)
        self._left_out = left_out
        self._began = time.time_ns()
        self._edits: list[PathEdit] = []
        self._to_copy: dict[str, tuple[os.stat_result, Node | None]] = {}
        self._named: set[str] = set()
        self._first_seen: set[str] = set()  # folders that could not be listed before
        self._tripwire: Tripwire | None = None
        if not self._db.in_transaction:
            self._db.execute("BEGIN")  # or each query would lock the file afresh

    def everything(self, tripwire: Tripwire | None = None) -> list[PathEdit]:
        """Each folder is added to `tripwire`."""
        self._tripwire = tripwire
        self._look_at(ROOT, deep=True)
        return self._finish()

    def only(self, paths: Iterable[str]) -> list[PathEdit]:
        """These, all that they hold, and the folders that lead to them."""
        self._named = set(paths)
        above = {folder for path in self._named for folder in folders_above(path)}
        for path in sorted(self._named | above):
            if not any(p.casefold() in self._left_out for p in (path, *folders_above(path))):
                self._look_at(path, deep=path in self._named)
        return self._finish()

    def _look_at(self, path: str, deep: bool) -> None:
        full = self._place(path)
        try:
            with open_folder(full.parent) as parent:
                info = os.lstat(full.name or ".", dir_fd=parent)
                self._note(path, info)
                if deep and stat.S_ISDIR(info.st_mode):
                    self._walk(parent, full.name or ".", "" if path == ROOT else f"{path}/")
        except OSError as error:
            if error.errno in _ABSENT and path != ROOT:
                self._note(path, None)

    def _walk(self, parent: int, name: str, prefix: str) -> None:
        """The hot path: in a folder that is as it was, one stamp is compared and no more."""
        key = os.fsencode(prefix)
        known = self._db.execute("SELECT stamp FROM listings WHERE folder = ?", (key,)).fetchone()
        folder = -1
        try:
            try:
                if prefix.count("/") > DEEPEST:
                    raise OSError(errno.ENAMETOOLONG, "too deep")
                folder = os.open(name, _FOLDER, dir_fd=parent)
                if self._tripwire:
                    self._tripwire.watch(folder)
                found = _listing(folder)
            except OSError as error:
                if error.errno != errno.ENOENT and known != (None,):
                    self._db.execute("REPLACE INTO listings VALUES (?, NULL)", (key,))
                return
            stamp = hash((zlib.crc32(os.fsencode("/".join(found))), self._stamp(*found.values())))
            if known != (stamp,):
                if known == (None,):
                    self._first_seen.add(prefix[:-1])
                self._compare(prefix, found)
                settled = not any(map(self._is_fresh, found.values()))
                self._db.execute("REPLACE INTO listings VALUES (?, ?)", (key, stamp * settled))
            for inner in [each for each, info in found.items() if stat.S_ISDIR(info.st_mode)]:
                if (prefix + inner).casefold() not in self._left_out:
                    self._walk(folder, inner, f"{prefix}{inner}/")
        finally:
            if folder >= 0:
                os.close(folder)

    def _compare(self, prefix: str, found: dict[str, os.stat_result]) -> None:
        query = "SELECT path, stamp FROM entries WHERE folder = ?"
        known = {os.fsdecode(p): s for p, s in self._db.execute(query, (os.fsencode(prefix),))}
        for name, info in found.items():
            path = prefix + name
            is_new = known.pop(path, None) != self._stamp(info)
            if is_new and not (path.casefold() in self._left_out or TEMPORARY_NAME.fullmatch(name)):
                self._note(path, info)
        for path in known:
            if path.casefold() not in self._left_out:
                self._note(path, None)

    def _note(self, path: str, info: os.stat_result | None) -> None:
        if path in self._to_copy:
            return
        key = os.fsencode(path)
        row = self._db.execute("SELECT node, stamp FROM entries WHERE path = ?", (key,)).fetchone()
        old = _decode_node(row[0]) if row else None
        if old and info and row[1] == self._stamp(info):
            if old.digest or not (old.is_file and path in self._named):
                return
        elif not (old or info):
            return
        if old and is_folder(old) and not (info and stat.S_ISDIR(info.st_mode)):
            old = structs.replace(old, unread=self._drop_contents(key))
        self._db.execute("DELETE FROM entries WHERE path = ?", (key,))
        self._vault.release(old.digest if old else None)
        self._unsettle(path)
        if info is None:
            self._edits.append(PathEdit(path, old, None))
        elif stat.S_ISREG(info.st_mode):
            self._to_copy[path] = info, old
        else:
            self._put(path, old, info, self._target(path) if stat.S_ISLNK(info.st_mode) else b"")

    def _drop_contents(self, folder: bytes) -> bool:
        """Of a folder that is gone. True if some of them were never seen."""
        span = (folder + b"/", folder + b"0")  # "0" follows "/"
        entries, listings = "entries WHERE path >= ? AND path < ?", "folder >= ? AND folder < ?"
        for path, body in self._db.execute(f"SELECT path, node FROM {entries}", span).fetchall():
            node = _decode_node(body)
            self._edits.append(PathEdit(os.fsdecode(path), node, None))
            self._vault.release(node.digest)
        query = f"SELECT 1 FROM listings WHERE {listings} AND stamp IS NULL"
        unread = self._db.execute(query, span).fetchone() is not None
        self._db.execute(f"DELETE FROM {entries}", span)
        self._db.execute(f"DELETE FROM listings WHERE {listings}", span)
        return unread

    def _finish(self) -> list[PathEdit]:
        """Copies the smallest first, and leaves part of the budget to past turns."""
        budget = self._vault.budget
        query = "SELECT total(copied) FROM entries"
        held = self._db.execute(query).fetchone()[0] if self._to_copy else 0
        for path, (info, old) in sorted(self._to_copy.items(), key=lambda item: item[1][0].st_size):
            share = 1 if path in self._named else 3 / 4 if info.st_size <= SMALL_FILE else 1 / 2
            room = min(budget / LARGEST_SHARE, budget * share - held)
            held += self._copy(path, info, old, room)
        if not self._first_seen:
            return self._edits
        return [e for e in self._edits if self._first_seen.isdisjoint(("", *folders_above(e.path)))]

    def _copy(self, path: str, listed: os.stat_result, old: Node | None, room: float) -> int:
        digest = b""
        try:
            with open_regular(self._place(path)) as file:
                info = os.fstat(file.fileno())
                if info.st_size <= room:
                    digest = self._vault.keep(file, info.st_size)
                if self._stamp(os.fstat(file.fileno())) != self._stamp(info):
                    self._vault.discard(digest)  # it was being written
                    digest = b""
        except OSError as error:
            self._put(path, old, listed, b"", look_again=error.errno != errno.EACCES)
            return 0
        self._put(path, old, info, digest)
        return info.st_size if digest else 0

    def _put(
        self,
        path: str,
        old: Node | None,
        info: os.stat_result,
        content: bytes,
        look_again: bool = False,
    ) -> None:
        node, stamp = Node.of(info, content), self._stamp(info)
        if look_again or self._is_fresh(info):
            stamp = 0
            self._unsettle(path)
        row = os.fsencode(path), _folder_of(path), stamp, msgspec.msgpack.encode(node)
        copy = node.digest, node.size if node.digest else 0
        self._db.execute("REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?)", (*row, *copy))
        if not same(old, node):
            self._edits.append(PathEdit(path, old, node))

    def _unsettle(self, path: str) -> None:
        query = "UPDATE listings SET stamp = 0 WHERE folder = ? AND stamp"
        self._db.execute(query, (_folder_of(path),))

    def _target(self, link: str) -> bytes:
        full = self._place(link)
        with suppress(OSError), open_folder(full.parent) as parent:
            return os.readlink(os.fsencode(full.name), dir_fd=parent)
        return b""

    def _stamp(self, *infos: os.stat_result) -> int:
        """With the budget, since under another one other files get a copy."""
        return hash((self._vault.budget, *map(_STAMPED, infos)))

    def _is_fresh(self, info: os.stat_result) -> bool:
        """A second write within the file system's clock tick would leave the stamp as it is."""
        tick = 20_000_000 if info.st_ctime_ns % 1_000_000_000 else 2_000_000_000
        return self._began - tick < info.st_ctime_ns < time.time_ns() + tick


def last_seen(vault: Vault, path: str) -> Node | None:
    query = "SELECT node FROM entries WHERE path = ?"
    row = vault.db.execute(query, (os.fsencode(path),)).fetchone()
    return _decode_node(row[0]) if row else None


def last_seen_in(vault: Vault, folder: str) -> list[str]:
    key = os.fsencode(folder)
    query = "SELECT path FROM entries WHERE path >= ? AND path < ?"
    return [os.fsdecode(path) for (path,) in vault.db.execute(query, (key + b"/", key + b"0"))]


def _listing(folder: int) -> dict[str, os.stat_result]:
    found = {}
    for name in os.listdir(folder):
        try:
            found[name] = os.lstat(name, dir_fd=folder)
        except FileNotFoundError:  # deleted meanwhile
            continue
    return found


def _folder_of(path: str) -> bytes:
    return b"/" if path == ROOT else os.fsencode(path[: path.rfind("/") + 1])
