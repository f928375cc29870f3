"""Questions that `lodger setup` asks."""

import sys

import click


def ask(question: str, default: str = "", secret: bool = False) -> str:
    """Answers may be piped in, and where they run out the defaults hold."""
    if sys.stdin.isatty():
        shown = bool(default) and not secret
        answer = click.prompt(question, default, hide_input=secret, show_default=shown)
        return str(answer).strip()
    return sys.stdin.readline().strip() or default
