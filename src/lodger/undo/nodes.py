"""What stood at a path before and after a change. Pure."""

import os
import stat
from collections.abc import Iterable, Iterator

from msgspec import Struct, structs

ROOT = "."
CHANGED_BETWEEN = "was also changed by someone else during that turn"


class Node(Struct, frozen=True, array_like=True):
    """A file, a folder, a link or a pipe."""

    mode: int
    size: int
    modified: int  # nanoseconds
    touched: int  # unlike `modified`, no program can set this
    inode: int
    owner: tuple[int, int]
    content: bytes = b""  # a link's target, or the digest of a file's copy if there is one
    unread: bool = False  # a folder that could not be listed

    @classmethod
    def of(cls, info: os.stat_result, content: bytes = b"") -> "Node":
        times, owner = (info.st_mtime_ns, info.st_ctime_ns), (info.st_uid, info.st_gid)
        return cls(info.st_mode, info.st_size, *times, info.st_ino, owner, content)

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)

    @property
    def digest(self) -> bytes | None:
        return self.content if self.is_file and self.content else None

    @property
    def identity(self) -> tuple[int, int, int]:
        """Tells a file that has no copy from others, also under a new name."""
        return self.inode, self.size, self.modified


class PathEdit(Struct, frozen=True):
    path: str  # within the workspace
    old: Node | None
    new: Node | None
    doubt: str = ""  # why it may not be this turn's work alone

    def reversed(self) -> "PathEdit":
        return structs.replace(self, old=self.new, new=self.old)


def is_folder(node: Node | None) -> bool:
    return node is not None and stat.S_ISDIR(node.mode)


def has_no_copy(node: Node | None) -> bool:
    return node is not None and node.is_file and not node.content


def same_content(a: Node | None, b: Node | None) -> bool:
    if a is None or b is None:
        return a is b
    if stat.S_IFMT(a.mode) != stat.S_IFMT(b.mode):
        return False
    return a.identity == b.identity if has_no_copy(a) or has_no_copy(b) else a.content == b.content


def same(a: Node | None, b: Node | None) -> bool:
    return same_content(a, b) and (a and a.mode) == (b and b.mode)


def net(edits: Iterable[PathEdit]) -> list[PathEdit]:
    """One edit for each path, from its first state to its last, if those differ."""
    by_path: dict[str, PathEdit] = {}
    for edit in edits:
        if first := by_path.get(edit.path):
            gap = "" if same(first.new, edit.old) else CHANGED_BETWEEN
            edit = PathEdit(edit.path, first.old, edit.new, first.doubt or edit.doubt or gap)
        by_path[edit.path] = edit
    return [edit for _, edit in sorted(by_path.items()) if not same(edit.old, edit.new)]


def folders_above(path: str) -> Iterator[str]:
    """Innermost first, without the workspace itself."""
    while path := path.rpartition("/")[0]:
        yield path
