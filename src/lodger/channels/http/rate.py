"""So many requests a minute for each caller."""

import math
from collections import Counter

from lodger.channels.http.errors import HttpError
from lodger.core.ports import Clock

WINDOW_SECONDS = 60


class RateLimit:
    """A minute starts with its first request. All counts end with it, so memory stays flat."""

    def __init__(self, per_minute: int, clock: Clock, advice: str = "") -> None:
        self._most, self._clock, self._advice = per_minute, clock, advice
        self._counts: Counter[str] = Counter()
        self._began = -math.inf

    def count(self, caller: str) -> None:
        if not self._most:
            return
        now = self._clock()
        if not 0 <= now - self._began < WINDOW_SECONDS:
            self._began = now
            self._counts.clear()
        self._counts[caller] += 1
        if self._counts[caller] > self._most:
            wait = math.ceil(self._began + WINDOW_SECONDS - now)
            raise HttpError(
                429,
                f"That is over {self._most:,} requests in a minute. "
                f"Try again in {wait} s{self._advice}.",
                {"Retry-After": str(wait)},
            )
