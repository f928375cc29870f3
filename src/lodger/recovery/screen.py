"""Keeps what the user has been shown in step with what the reply turns out to be."""

from lodger.core.events import Emit, Retract, Text


class StepScreen:
    """Text is retracted only when other text replaces it, so no bubble is ever left empty."""

    def __init__(self, emit: Emit) -> None:
        self._emit = emit
        self._drafted: list[str] = []  # shown, and part of the current draft
        self._stale = ""  # shown after that, and left over from an earlier draft

    def start_over(self) -> None:
        self._stale = "".join(self._drafted) + self._stale
        self._drafted = []

    def write(self, text: str) -> None:
        if self._stale.startswith(text):
            new, self._stale = "", self._stale[len(text) :]
        elif text.startswith(self._stale):
            new, self._stale = text[len(self._stale) :], ""
        else:
            self._emit(Retract())
            new, self._stale = "".join(self._drafted) + text, ""
        if text:
            self._drafted.append(text)
        if new:
            self._emit(Text(new))

    def settle(self, reply: str) -> None:
        """Leave exactly `reply` on show."""
        self.start_over()
        if not reply.startswith(self._stale):
            self._emit(Retract())
            self._stale = ""
        self.write(reply)
