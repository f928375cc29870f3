"""Moves restored files over those that are there."""

import errno
import os
import shutil
from pathlib import Path

from lodger.store.drafts import whole_or_absent


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def clashes(source: Path, target: Path) -> bool:
    if _is_folder(source) and _is_folder(target):
        return any(clashes(entry, target / entry.name) for entry in source.iterdir())
    return os.path.lexists(source) and os.path.lexists(target)


def merge(source: Path, target: Path) -> None:
    """Files that the backup lacks stay. A link in the way is replaced, never followed."""
    if _is_folder(source) and _is_folder(target):
        for entry in list(source.iterdir()):
            merge(entry, target / entry.name)
        return
    if _is_folder(target):
        shutil.rmtree(target)
    elif _is_folder(source):
        target.unlink(missing_ok=True)
    try:
        source.replace(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        _copy_across(source, target)


def _copy_across(source: Path, target: Path) -> None:
    """To another file system. A file is still never missing or cut short."""
    if source.is_symlink() or source.is_dir():
        target.unlink(missing_ok=True)
        shutil.move(source, target)
        return
    with source.open("rb") as content, whole_or_absent(target) as draft:
        shutil.copyfileobj(content, draft)
    shutil.copystat(source, target)
