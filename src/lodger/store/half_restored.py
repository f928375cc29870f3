"""A note that stands in the home from a restore's first change until its last."""

import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lodger.core.errors import ConflictError
from lodger.core.text import printable
from lodger.store.drafts import whole_or_absent

NOTE = "RESTORE-UNFINISHED"


def unfinished_restore(home: Path) -> str:
    """What to tell the owner, or nothing."""
    try:
        return (home / NOTE).read_text("utf-8", "replace").strip() or f"See {home / NOTE}."
    except FileNotFoundError:
        return ""


def check_not_half_restored(home: Path) -> None:
    if problem := unfinished_restore(home):
        raise ConflictError(problem)


@contextmanager
def noted(home: Path, backup: Path, before: Path | None) -> Iterator[None]:
    """A failure leaves the note. An earlier one stays as it is: it names the last whole state."""
    if not unfinished_restore(home):
        back = f", or go back with {_command(before)}" if before else ""
        with whole_or_absent(home / NOTE) as note:
            note.write(
                "A restore has not finished, so this home may be part old and part new. "
                f"Finish it with {_command(backup)}{back}.\n".encode(errors="replace")
            )
        os.sync()
    yield
    os.sync()
    (home / NOTE).unlink()


def _command(backup: Path) -> str:
    return f"`lodger restore {printable(shlex.quote(str(backup.absolute())))}`"
