"""A turn's text for outputs that can't take anything back: a pipe, or an OpenAI stream."""

import asyncio
from collections.abc import Callable

from lodger.core.events import Retract, Text

GRACE_SECONDS = 0.4


class AppendOnly:
    """Holds a reply's first words for a moment, since a call or a retry may yet void them.

    Words that were out by then stay, and the reply follows them after a blank line.
    """

    def __init__(self, write: Callable[[str], None], grace: float = GRACE_SECONDS) -> None:
        self._write, self._grace = write, grace
        self._text = ""  # since the last retraction
        self._written = ""  # since the last blank line of our own
        self._flowing = False
        self._timer: asyncio.TimerHandle | None = None

    def feed(self, event: Text | Retract) -> None:
        if isinstance(event, Retract):
            self._pause()
            self._text = ""
            return
        self._text += event.text
        if self._flowing:
            self._flush()
        elif self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(self._grace, self._flush)

    def close(self) -> None:
        """The text fed since the last retraction is the whole reply."""
        self._flush(final=True)
        self._pause()

    def _flush(self, final: bool = False) -> None:
        self._flowing = True
        if self._text == self._written or (self._written.startswith(self._text) and not final):
            return  # a retry is saying the same words again
        if self._text.startswith(self._written):
            self._write(self._text[len(self._written) :])
        else:
            self._write(f"\n\n{self._text}")
        self._written = self._text

    def _pause(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer, self._flowing = None, False
