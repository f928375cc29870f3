"""Tells when a granted prefix allows any command at all. It only warns, so it may miss some."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from lodger.core.grants import PREFIX
from lodger.core.words import plain_words

# The next word that is no option is a program.
_WRAPPERS = re.compile(
    r"sudo|doas|pkexec|env|xargs|nohup|nice|ionice|timeout|time|watch|setsid|stdbuf|busybox"
    r"|command|exec|eval|strace|systemd-run"
)
# Each runs any code, until a script is named.
_INTERPRETERS = re.compile(
    r"(ba|da|z|k|c|tc|fi|a)?sh|pwsh|(python|pypy|perl|ruby|php|lua|tclsh)[\d.]*|node(js)?|deno|bun"
    r"|Rscript|osascript|[gm]?awk|npx|uvx"
)
# Whatever follows, a further argument can name a command.
_ALWAYS_OPEN = re.compile(
    r"find|ssh|su|make|tar|rsync|sed|vim?|nvim|emacs|gdb|sqlite3|psql|tmux|screen|at|crontab"
    r"|flock|chroot|nsenter|parallel"
)
# Open alone, or with nothing but one of these subcommands.
_SUBCOMMANDS = {
    **dict.fromkeys(("docker", "podman", "kubectl"), ("run", "exec", "compose")),
    **dict.fromkeys(("npm", "pnpm", "yarn"), ("exec", "install", "add")),
    **dict.fromkeys(("uv", "pip", "pip3", "pipx", "poetry", "cargo", "go"), ("run", "install")),
    "git": ("config",),
}
_NOT_A_PROGRAM = re.compile(r"-.*|\w+=.*|[\d.]+[smhd]?")


def prefix_warning(kind: str, target: str) -> str:
    """Empty for any other rule."""
    if not (kind.startswith(PREFIX) and _is_open(plain_words(target))):
        return ""
    return (
        f"“{target}” can start any other program, so this lets the agent run anything "
        "with your rights, without asking. A script of your own, by its full path, is safer."
    )


def _is_open(words: Sequence[str]) -> bool:
    if not words:
        return False
    program = PurePath(words[0]).name
    operands = [at for at, word in enumerate(words) if at and not _NOT_A_PROGRAM.fullmatch(word)]
    if _WRAPPERS.fullmatch(program):
        # Any of them may be the program: the one before may be an option's value, as in `-u ana`.
        starts = [at for at in operands if at == operands[0] or words[at - 2].startswith("-")]
        return not operands or any(_is_open(words[at:]) for at in starts)
    if _INTERPRETERS.fullmatch(program):
        return not operands
    if program in _SUBCOMMANDS:
        return not operands or (len(operands) == 1 and words[operands[0]] in _SUBCOMMANDS[program])
    return _ALWAYS_OPEN.fullmatch(program) is not None
