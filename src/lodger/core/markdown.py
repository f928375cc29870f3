"""The little Markdown that lodger's own replies need."""

import re

_MARKUP = re.compile(r"[*`]|~~|\]\(|<[a-zA-Z/!]|^(?:[#>+=-]|\d+[.)] )")


def code(text: str) -> str:
    """Markdown that shows `text` literally, on one line."""
    ticks = "`" * (_longest_ticks(text) + 1)
    pad = " " if "`" in text else ""
    return f"{ticks}{pad}{' ⏎ '.join(text.splitlines())}{pad}{ticks}"


def fenced(text: str) -> str:
    fence = "`" * max(_longest_ticks(text) + 1, 3)
    return f"{fence}\n{text}\n{fence}"


def escaped(line: str) -> str:
    """A stranger's line, with no link, picture or emphasis of its own.

    lodger's renderers show a backslash as it is, so only code can keep markup inert.
    """
    plain = " ".join(line.split())
    return code(plain) if _MARKUP.search(plain) else plain


def bullets(lines: list[str], otherwise: str) -> str:
    return "\n".join(f"- {line}" for line in lines) or otherwise


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
