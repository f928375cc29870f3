"""Stands between a turn and its audience, so that what is streamed is what is recorded."""

from lodger.core.events import Emit, Event, Progress, Recovered, Retract, Text, catch_up
from lodger.core.receipt import defused, unsafe_tail


class TurnScreen:
    def __init__(self, emit: Emit, recoveries: list[str]) -> None:
        self._emit, self._recoveries = emit, recoveries
        self.shown = ""
        self._held = ""  # may be the start of a receipt's mark, which only `settle` lets through

    def __call__(self, event: Event) -> None:
        if isinstance(event, Text):
            text = defused(self._held + event.text)
            safe = len(text) - unsafe_tail(text)
            self._held = text[safe:]
            if safe:
                self.shown += text[:safe]
                self._emit(Text(text[:safe]))
        elif isinstance(event, Retract):
            if self.shown:
                self._emit(event)
            self.shown = self._held = ""
        elif isinstance(event, Progress):
            self._emit(Progress(defused(event.text)))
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
