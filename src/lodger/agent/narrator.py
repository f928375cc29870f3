"""Says what a slow model is doing while a turn has nothing else to show."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager

from lodger.core.events import Calling, Emit, Event, Retract, Stage, Text, Waiting
from lodger.core.waits import Outlook, watching_waits

TICK_SECONDS = 0.5
QUIET_SECONDS = 2  # a shorter wait is not worth a word
DRIFT_SECONDS = 2  # nor is a smaller change of the estimate
WORDS: dict[Stage, str] = {
    "queued": "Waiting for the model to finish other work",
    "loading": "Loading the model",
    "loading_and_reading": "Loading the model and reading the conversation",
    "reading": "Reading the conversation",
    "choosing": "Deciding what to do",
    "writing": "Preparing the answer",
    "working": "Waiting for the model",
    "over": "",
}


class Narrator:
    """A turn's events pass through it. The silence adds up over all the requests of a step."""

    def __init__(self, emit: Emit) -> None:
        self._emit = emit
        self._silence, self._has_text = 0.0, False
        self._stage: Stage = "over"
        self._end: float | None = None

    def __call__(self, event: Event) -> None:
        if isinstance(event, Text | Calling):
            self._silence = 0
            self._say("over", None)
        if isinstance(event, Text | Retract):
            self._has_text = isinstance(event, Text)
        self._emit(event)

    @contextmanager
    def narrating(self) -> Iterator[None]:
        loop = asyncio.get_running_loop()
        timer: asyncio.TimerHandle

        def tick() -> None:
            nonlocal timer
            timer = loop.call_later(TICK_SECONDS, tick)
            self._look(outlooks)

        with watching_waits() as outlooks:
            timer = loop.call_later(TICK_SECONDS, tick)
            try:
                yield
            finally:
                timer.cancel()

    def _look(self, outlooks: list[Outlook]) -> None:
        if not outlooks:
            self._say("over", None)
            return
        stage, end = outlooks[-1]()
        self._silence += TICK_SECONDS
        if self._silence >= QUIET_SECONDS and not (self._has_text and stage == "writing"):
            self._say(stage, end)

    def _say(self, stage: Stage, end: float | None) -> None:
        now = time.monotonic()
        end = end if end and end > now else None
        is_same_end = (
            abs(end - self._end) < DRIFT_SECONDS if end and self._end else end is self._end
        )
        if stage != self._stage or not is_same_end:
            self._stage, self._end = stage, end
            self._emit(Waiting(stage, WORDS[stage], end and round(end - now, 1)))
