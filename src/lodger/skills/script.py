"""Builds the command of a script skill. The arguments are one quoted word, never shell syntax."""

import os
import re
import shlex
from pathlib import Path

from lodger.skills.skill import Skill

# Quoted text is matched whole, so that no word inside it is taken for a file.
_WORD = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|[<>]+\s*\S+|[^\s'"|&;()<>]+""")
_READS_ARGUMENTS = re.compile(r"\$\{?[1@*]")
_OPERATORS = re.compile(r"[|&;<>#\n]")


def script_command(skill: Skill, args: str) -> str:
    """It runs in the workspace, so the skill's own files get their full paths."""
    command = _WORD.sub(lambda word: _expand(word, skill.folder), skill.run)
    if not args:
        return command
    runs_own_file = command != skill.run or "SKILL_DIR" in command
    if _READS_ARGUMENTS.search(command):
        return f"set -- {shlex.quote(args)}; {command}"
    if runs_own_file and not _OPERATORS.search(skill.run):
        return f"{command} {shlex.quote(args)}"
    return command


def named_files(skill: Skill, workspace: Path) -> list[Path]:
    """Files outside the skill's folder that `run` names, such as a script in the workspace."""
    words = (word.strip("'\"") for word in _WORD.findall(skill.run))
    elsewhere = (
        word for word in words if word[:1] == "/" or not os.path.isfile(skill.folder / word)
    )
    files = (workspace / os.path.expanduser(word) for word in elsewhere)
    return [f for f in files if os.path.isfile(f) and f.parts[1] not in ("proc", "sys")]


def _expand(word: re.Match[str], folder: Path) -> str:
    file = folder / word[0]
    if word[0].startswith("/") or not os.path.isfile(file):
        return word[0]
    # Archives and wheels lose the executable bit.
    needs_interpreter = word.start() == 0 and not os.access(file, os.X_OK)
    return shlex.join([*_interpreter(file), str(file)] if needs_interpreter else [str(file)])


def _interpreter(file: Path) -> list[str]:
    with file.open("rb") as script:
        first = script.readline(256).decode(errors="replace").strip()
    if first.startswith("#!"):
        return first.removeprefix("#!").split()
    return ["python3" if file.suffix == ".py" else "sh"]
