"""Finds programs where the agent can't have planted them."""

import os
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

from lodger.core.errors import UsageError
from lodger.core.grants import DESPITE_TAINT, PREFIX, Rule
from lodger.core.text import storable
from lodger.core.words import plain_words

_MOST_LINKS = 40


def prefix_rule(text: str, workspace: Path, despite_taint: bool) -> Rule:
    """For a prefix that the owner names. Its program may be installed later."""
    words = plain_words(text) if storable(text) == text else ()
    if not words:
        raise UsageError(
            "A prefix is a program and its first words, such as `systemctl status`. "
            "Leave out pipes, redirections, variables and patterns."
        )
    if "/" in words[0] and may_be_planted(words[0], workspace):
        raise UsageError(
            f"The agent could replace {words[0]}. "
            "Keep the program outside the workspace, and give its full path."
        )
    return PREFIX + DESPITE_TAINT * despite_taint, shlex.join(words)


def installed(name: str, workspace: Path) -> str | None:
    """The program's full path, unless the workspace has a say in what that is."""
    found = shutil.which(name, path=_outside(os.environ.get("PATH", os.defpath), workspace))
    return found if found and not may_be_planted(found, workspace) else None


def may_be_planted(path: str, workspace: Path) -> bool:
    """It is relative, or it or a link on the way to it lies in the workspace."""
    if not os.path.isabs(path):
        return True
    here, ahead, links = Path("/"), list(Path(path).parts[1:]), 0
    while ahead and links <= _MOST_LINKS and not here.is_relative_to(workspace):
        here = Path(os.path.normpath(here / ahead.pop(0)))
        if os.path.islink(here):
            here, ahead, links = here.parent, [*here.readlink().parts, *ahead], links + 1
    return bool(ahead) or here.is_relative_to(workspace)


def without_workspace(env: Mapping[str, str], workspace: Path) -> dict[str, str]:
    """No search path, such as PATH or LD_LIBRARY_PATH, leads into the workspace."""
    paths = {name: _outside(env[name], workspace) for name in env if name.endswith("PATH")}
    kept = {name: value for name, value in {**env, **paths}.items() if value or name not in paths}
    return {"PATH": os.defpath} | kept


def _outside(folders: str, workspace: Path) -> str:
    return ":".join(each for each in folders.split(":") if not may_be_planted(each, workspace))
