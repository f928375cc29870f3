"""Stands between a turn and its audience, so that what is streamed is what is recorded."""

from lodger.core.events import Emit, Event, Recovered, Retract, Text, catch_up
from lodger.core.secrets import Redactor


class Screen:
    def __init__(self, emit: Emit, redact: Redactor, recoveries: list[str]) -> None:
        self._emit, self._redact, self._recoveries = emit, redact, recoveries
        self.shown = ""
        self._held = ""  # may be the start of a secret

    def __call__(self, event: Event) -> None:
        if isinstance(event, Text):
            text = self._redact(self._held + event.text)
            safe = len(text) - self._redact.unsafe_tail(text)
            self._held = text[safe:]
            if safe:
                self.shown += text[:safe]
                self._emit(Text(text[:safe]))
        elif isinstance(event, Retract):
            if self.shown:
                self._emit(event)
            self.shown = self._held = ""
        else:
            if isinstance(event, Recovered):
                self._recoveries.append(event.name)
            self._emit(event)

    def aside(self, event: Event) -> None:
        """For a request whose text is not for the user."""
        if not isinstance(event, Text | Retract):
            self(event)

    def settle(self, reply: str) -> None:
        for event in catch_up(self.shown, reply):
            self._emit(event)
        self.shown, self._held = reply, ""
