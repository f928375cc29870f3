"""The calls that may be changing the workspace now, in any process, and whose a change is."""

import fcntl
import json
import os
import re
import secrets
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec import structs

from lodger.file_locks import is_held
from lodger.undo.nodes import PathEdit, folders_above
from lodger.undo.tripwire import Tripwire

OVERLAPPED = "changed while another conversation was working too"
AFTER_CRASH = "may have been changed after lodger was interrupted"
FROM_OUTSIDE = "was moved in from outside the workspace, and may be the only copy"
UPLOADS = "uploads"
DYING_NS = 1_000_000_000  # a command may outlive lodger by a moment
# Only lodger holds the other end of standard input, so the file's time is that of lodger's death.
_WITNESS = ("/bin/sh", "-c", "read _; echo")


@dataclass
class RecordedStep:
    turn: str  # empty for an undo, whose changes are nobody's
    call: str = ""
    paths: Sequence[str] | None = None  # None: it may change anything
    command: str = ""
    reaches_out: bool = False  # it also writes outside the workspace
    died: int | None = None  # nanoseconds; 0 if the machine went down too

    def covers(self, path: str) -> bool:
        named, above = self._scope
        return path in named or path in above or not named.isdisjoint(folders_above(path))

    def names(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        word = rf"(?<![\w.-]){re.escape(name)}(?![\w.-])"
        return name in self.command and re.search(word, self.command) is not None

    @cached_property
    def _scope(self) -> tuple[set[str], set[str]]:
        named = set(self.paths or ())
        return named, {folder for path in named for folder in folders_above(path)}


class StepLock:
    """A step's file. It is locked while the step runs, and is left behind by a crash."""

    def __init__(self, folder: Path, step: RecordedStep, tripwire: Tripwire | None = None) -> None:
        folder.mkdir(exist_ok=True)
        self.tripwire = tripwire
        self.step, self.path = step, folder / secrets.token_hex(8)
        fields = [step.turn, step.call, step.paths, step.command, step.reaches_out]
        with self.path.open("w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)  # the witness inherits it
            file.write(json.dumps(fields))
            file.flush()
            os.fsync(file.fileno())
            self._witness = subprocess.Popen(
                _WITNESS, stdin=subprocess.PIPE, stdout=file, stderr=file, start_new_session=True
            )

    def close(self) -> None:
        """Unless the file was removed, the next look at the workspace settles the step."""
        self._witness.communicate()
        if self.tripwire:
            self.tripwire.close()


def running_in(folder: Path) -> Iterator[tuple[Path, RecordedStep]]:
    for path in folder.glob("*"):
        try:
            with path.open() as file:
                is_dead = not is_held(file)
                text = file.read()
                died = os.fstat(file.fileno()).st_mtime_ns if text.endswith("\n") else 0
            turn, call, paths, command, reaches_out = json.loads(text)
        except (FileNotFoundError, ValueError):  # called off or cut short: its call never began
            path.unlink(missing_ok=True)
            continue
        yield path, RecordedStep(turn, call, paths, command, reaches_out, died if is_dead else None)


def authors(edit: PathEdit, steps: Sequence[RecordedStep]) -> list[tuple[RecordedStep, PathEdit]]:
    """A file tool says which paths it writes. Among commands, one that names the path has it."""
    found = [step for step in steps if step.paths is not None and step.covers(edit.path)]
    if not found:
        found = [step for step in steps if step.paths is None]
        if edit.old is None and UPLOADS in (edit.path, edit.path.rpartition("/")[0]):
            found = [step for step in found if step.names(UPLOADS)]  # else a channel saved it
        for path in (edit.path, *folders_above(edit.path)) if len(found) > 1 else ():
            if naming := [step for step in found if step.names(path)]:
                found = naming
                break
    if edit.new and not edit.old:
        found = [s for s in found if not s.died or edit.new.touched < s.died + DYING_NS]
    shared = len({step.turn for step in found}) > 1
    return [
        (step, structs.replace(edit, doubt=OVERLAPPED if shared else _doubt(edit, step)))
        for step in found
        if step.turn
    ]


def _doubt(edit: PathEdit, step: RecordedStep) -> str:
    if edit.new and step.died is not None and edit.new.touched > step.died:
        return AFTER_CRASH
    return FROM_OUTSIDE if step.reaches_out and not edit.old else ""
