"""Reads a command that is only words, so that it can be compared, and run without a shell."""

import shlex

from lodger.core.patterns import deferred

_CONTROL = r"\x00-\x1f\x7f"
_WORD = rf"""(?:[\w@%+=:,./-]|'[^'{_CONTROL}]*'|"[^"$`\\{_CONTROL}]*")++"""
_PLAIN = deferred(rf"{_WORD}(?:[ \t]++{_WORD})*+")


def plain_words(command: str) -> tuple[str, ...]:
    """Empty if a shell would expand, assign, redirect or chain anything in it."""
    command = command.strip(" \t\n")
    words = tuple(shlex.split(command)) if _PLAIN.fullmatch(command) else ()
    return words if words and words[0] and "=" not in words[0] else ()
