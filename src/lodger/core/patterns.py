"""Patterns that compile on first use. Most never meet an ordinary reply, and start-up is short."""

import re
from typing import Any, cast


class _Deferred:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, value)
        return value


def deferred(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Use the result's own methods; the functions of `re` won't take it."""
    return cast(re.Pattern[str], _Deferred(pattern, flags))
