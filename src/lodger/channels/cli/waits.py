"""What a slow model is doing, as one line for a terminal."""

import time

from lodger.core.events import Done, Event, Waiting


class WaitLine:
    def __init__(self) -> None:
        self._text, self._end = "", 0.0

    def hear(self, event: Event) -> None:
        if isinstance(event, Waiting):
            self._text, self._end = event.text, time.monotonic() + (event.seconds_left or 0)
        elif isinstance(event, Done):
            self._text = ""

    def __str__(self) -> str:
        """An estimate that has run out is dropped."""
        left = self._end - time.monotonic()
        if left < 1 or not self._text:
            return self._text
        if left >= 90:
            return f"{self._text}, about {round(left / 60)} min left"
        return f"{self._text}, about {round(left) if left < 15 else 5 * round(left / 5)} s left"
