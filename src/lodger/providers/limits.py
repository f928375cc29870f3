"""How long a rate limit lasts, where a provider says so in the body of its refusal."""

import re
import time

from lodger.core.messages import Json

UNKNOWN_RESET_SECONDS = 3600  # asking once an hour costs nothing
_DAILY = re.compile(r"per[ _-]?day|daily", re.IGNORECASE)
_RETRY_DELAY = re.compile(r"'retryDelay': '(\d{1,9}(?:\.\d+)?)s'")  # Gemini
_RESET = re.compile(r"'x-ratelimit-reset': '?(\d{13})\b", re.IGNORECASE)  # OpenRouter, in ms


def is_daily(details: Json) -> bool:
    return _DAILY.search(repr(details)) is not None


def seconds_to_wait(details: Json, retry_after: float | None) -> float | None:
    said = repr(details)
    if retry_after is not None:
        return retry_after
    if reset := _RESET.search(said):
        return max(0.0, int(reset[1]) / 1000 - time.time())
    delay = float(found[1]) if (found := _RETRY_DELAY.search(said)) else None
    # Gemini names the end of the minute even when it is the day's quota that is spent.
    return max(delay or 0, UNKNOWN_RESET_SECONDS) if is_daily(details) else delay
