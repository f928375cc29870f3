"""The little Markdown that lodger's own replies need."""

import re


def code(text: str) -> str:
    """Markdown that shows `text` literally, on one line."""
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " if "`" in text else ""
    return f"{ticks}{pad}{' ⏎ '.join(text.splitlines())}{pad}{ticks}"


def bullets(lines: list[str], otherwise: str) -> str:
    return "\n".join(f"- {line}" for line in lines) or otherwise
