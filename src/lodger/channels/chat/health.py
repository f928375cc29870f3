"""What `lodger status` shows of a transport."""

from lodger.app import App
from lodger.core.messages import Json
from lodger.core.record import timestamp
from lodger.service.background import log

REFUSAL_SECONDS = 3600


class TransportHealth:
    def __init__(self, app: App, title: str) -> None:
        self._clock, self._redact, self._title = app.clock, app.redact, title
        self.bot = ""
        self.running = False
        self.last_heard: float | None = None
        self.last_stranger: str | None = None
        self._faults: dict[str, str] = {}  # by the activity that is failing now
        self._refusal, self._refused_at = "", 0.0
        self._count = 0
        self._last: tuple[str, str] | None = None

    def failed(self, activity: str, fault: str) -> None:
        fault = self._redact(fault)
        if self._faults.get(activity) != fault:
            log.warning("%s %s: %s", self._title, activity, fault)
        self._faults[activity] = fault
        self._note(fault)

    def refused(self, fault: str) -> None:
        """One message was given up. The channel works, but the fault stays on show for a while."""
        log.warning("%s", fault)
        self._refusal, self._refused_at = fault, self._clock()
        self._note(fault)

    def _note(self, fault: str) -> None:
        self._count += 1
        self._last = (fault, timestamp(self._clock()))

    def recovered(self, activity: str) -> None:
        if self._faults.pop(activity, None):
            log.info("%s %s works again", self._title, activity)

    def report(self, working: str) -> Json:
        state = "connecting" if self.last_heard is None else working
        last_fault, last_fault_at = self._last or (None, None)
        recent = [self._refusal] if abs(self._clock() - self._refused_at) < REFUSAL_SECONDS else []
        return {
            "state": "failing" if self._faults else state if self.running else "standby",
            "bot": self.bot or None,
            "fault": " ".join(dict.fromkeys([*self._faults.values(), *recent])) or None,
            "faults": self._count,
            "lastFault": last_fault,
            "lastFaultAt": last_fault_at,
            "lastPoll": None if self.last_heard is None else timestamp(self.last_heard),
            "lastStranger": self.last_stranger,
        }
