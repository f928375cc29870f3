"""LODGER_KEEP_ALIVE: how long an idle model stays loaded."""

import re

from lodger.core.errors import UsageError

_UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


def keep_alive_seconds(text: str) -> float:
    """Below zero for ever."""
    if isinstance(duration := ollama_duration(text), int):
        return duration
    parts = re.findall(r"([0-9.]+)([a-z]+)", duration)
    seconds = sum(float(number) * _UNIT_SECONDS[unit] for number, unit in parts)
    return -seconds if duration.startswith("-") else seconds


def ollama_duration(text: str) -> int | str:
    """Ollama takes seconds as a number only, and a string only with a unit."""
    text = text.lower().replace(" ", "")
    if re.fullmatch(r"-?[0-9]{1,9}", text):
        return int(text)
    if re.fullmatch(r"-?([0-9]+(\.[0-9]+)?(ms|s|m|h))+", text):
        return text
    raise UsageError(
        f"LODGER_KEEP_ALIVE is {text!r}. Write seconds, a time such as 30m or 2h, or -1 for ever."
    )
