"""Carries a plan out. It follows no link, and each file is whole whenever the process dies."""

import errno
import os
import stat
from contextlib import suppress
from functools import partial
from pathlib import Path

from lodger.safe_files import move_entry, open_folder, remove_entry, temporary_file
from lodger.tools.shared_folder import SharedLink, located
from lodger.undo.nodes import Node, PathEdit, folders_above, is_folder, same_content
from lodger.undo.plan import UndoPlan
from lodger.undo.vault import Vault

MOST_SYNCED_SINGLY = 100  # for more files, one flush of the whole disk is faster


class Restorer:
    def __init__(
        self, vault: Vault, workspace: Path, plan: UndoPlan, link: SharedLink | None
    ) -> None:
        self._vault, self._place, self._edits = vault, partial(located, workspace, link), plan.edits
        self._sources = dict(plan.sources)
        self._moved: set[str] = set()
        self._modes: dict[str, int] = {}  # set last, since a folder may end up read-only
        self._syncs_singly = len(plan.edits) <= MOST_SYNCED_SINGLY
        self.failed: dict[str, str] = {}  # with the cause
        self.not_empty: list[str] = []  # folders that stay

    def run(self) -> None:
        self._open_folders()
        removals = sorted((e for e in self._edits if not e.new), key=_depth, reverse=True)
        waiting = [*removals, *sorted((e for e in self._edits if e.new), key=_depth)]
        errors: dict[str, OSError] = {}
        while waiting:  # one edit may stand in another's way
            errors = {e.path: error for e in waiting if (error := self._attempt(e))}
            if len(errors) == len(waiting):
                break
            waiting = [edit for edit in waiting if edit.path in errors]
        for edit in waiting:
            if errors[edit.path].errno == errno.ENOTEMPTY and not edit.new:
                self.not_empty.append(edit.path)
            else:
                self.failed[edit.path] = errors[edit.path].strerror or "it failed"
        for path in sorted(self._modes, key=len, reverse=True):
            with suppress(OSError):  # it is gone, or is no folder any more
                self._change_mode(path, self._modes[path], stat.S_IFDIR)
        if not self._syncs_singly:
            os.sync()

    def _open_folders(self) -> None:
        paths = {p for edit in self._edits for p in (edit.path, *folders_above(edit.path))}
        for path in sorted(paths, key=len):
            with suppress(OSError):
                mode = self._status(path).st_mode
                if stat.S_ISDIR(mode) and ~mode & stat.S_IRWXU and os.geteuid() != 0:
                    self._change_mode(path, mode | stat.S_IRWXU, stat.S_IFDIR)
                    self._modes[path] = mode

    def _attempt(self, edit: PathEdit) -> OSError | None:
        try:
            self._apply(edit)
        except OSError as error:
            return error
        return None

    def _apply(self, edit: PathEdit) -> None:
        path, new, full = edit.path, edit.new, self._place(edit.path)
        if path in self._sources.values():
            raise OSError(errno.EBUSY, "its file could not be moved back")
        old = None if path in self._moved else edit.old
        self._check_untouched(path, old)
        if old and new and same_content(old, new):
            if is_folder(new):
                self._modes[path] = new.mode
            else:
                self._change_mode(path, new.mode, stat.S_IFMT(new.mode))
            return
        is_overwritten = new and new.digest and not is_folder(old)
        if old and not is_overwritten:
            remove_entry(full)
            self._moved.add(path)
        if new and (source := self._sources.get(path)):
            move_entry(self._place(source), full)
            self._moved.add(self._sources.pop(path))
            self._change_mode(path, new.mode, stat.S_IFREG)
        elif new:
            with open_folder(full.parent, create=True) as folder:
                self._make(folder, full.name, new)
            if is_folder(new):
                self._modes[path] = new.mode

    def _check_untouched(self, path: str, old: Node | None) -> None:
        try:
            now = Node.of(self._status(path))
        except (FileNotFoundError, NotADirectoryError):
            return
        if not (is_folder(now) or (old and now.identity == old.identity)):
            raise OSError(errno.EBUSY, "it has just been changed")

    def _make(self, folder: int, name: str, node: Node) -> None:
        if node.is_file:
            self._write(folder, name, node)
            return
        if is_folder(node):
            with suppress(FileExistsError):  # made for a file in it
                os.mkdir(name, 0o700, dir_fd=folder)
        elif stat.S_ISLNK(node.mode):
            os.symlink(os.fsdecode(node.content), name, dir_fd=folder)
        elif stat.S_ISFIFO(node.mode):
            os.mkfifo(name, dir_fd=folder)
            _chmod(folder, name, node.mode)
        with suppress(OSError):
            os.chown(name, *node.owner, dir_fd=folder, follow_symlinks=False)

    def _write(self, folder: int, name: str, node: Node) -> None:
        with temporary_file(folder, 0o600) as (temporary, file):
            file.writelines(self._vault.read(node.digest))
            file.flush()
            mode = stat.S_IMODE(node.mode)
            try:
                os.fchown(file.fileno(), *node.owner)
            except OSError:
                mode &= ~(stat.S_ISUID | stat.S_ISGID)  # it would lend lodger's rights
            os.fchmod(file.fileno(), mode)
            os.utime(file.fileno(), ns=(node.modified, node.modified))
            if self._syncs_singly:
                os.fsync(file.fileno())
            os.replace(temporary, name, src_dir_fd=folder, dst_dir_fd=folder)

    def _change_mode(self, path: str, mode: int, kind: int) -> None:
        full = self._place(path)
        with open_folder(full.parent) as folder:
            if stat.S_IFMT(os.lstat(full.name, dir_fd=folder).st_mode) != kind:
                raise OSError(errno.EBUSY, "it has just been changed")
            _chmod(folder, full.name, mode)

    def _status(self, path: str) -> os.stat_result:
        full = self._place(path)
        with open_folder(full.parent) as folder:
            return os.lstat(full.name, dir_fd=folder)


def _chmod(folder: int, name: str, mode: int) -> None:
    try:
        os.chmod(name, stat.S_IMODE(mode), dir_fd=folder, follow_symlinks=False)
    except (NotImplementedError, ValueError):  # how Python reports a link here
        raise OSError(errno.ELOOP, "its permissions can't be set safely") from None


def _depth(edit: PathEdit) -> int:
    return edit.path.count("/")
