"""A digest of all that a script skill would run, so that a grant ends when any of it changes."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from lodger.core.errors import ToolError
from lodger.skills.script import named_files
from lodger.skills.skill import Skill

MOST_FILES = 5000


def version(skill: Skill, workspace: Path) -> str:
    """Of the skill's folder, and of any file elsewhere that its command names."""
    digest = hashlib.sha256(repr((skill.run, skill.sandbox)).encode())
    for file in (*_own_files(skill), *named_files(skill, workspace)):
        with file.open("rb") as stream:
            digest.update(
                os.fsencode(file) + b"\0" + hashlib.file_digest(stream, "sha256").digest()
            )
    return digest.hexdigest()


def _own_files(skill: Skill) -> Iterator[Path]:
    count = 0
    for folder, inner, names in os.walk(skill.folder, followlinks=True):
        inner[:] = sorted(name for name in inner if name != ".git")
        if (count := count + 1 + len(names)) > MOST_FILES:
            raise ToolError(
                f"The skill {skill.name} has over {MOST_FILES} files, too many to check for "
                "changes. The owner can move its libraries out of its folder."
            )
        yield from filter(os.path.isfile, (Path(folder, name) for name in sorted(names)))
