"""What `lodger status` shows of the channel."""

from lodger.core.messages import Json
from lodger.core.ports import Clock
from lodger.core.record import timestamp
from lodger.service.background import log

REFUSAL_SECONDS = 3600


class Health:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.bot = ""
        self.running = False
        self.last_poll: float | None = None
        self.last_stranger: int | None = None
        self._faults: dict[str, str] = {}  # by the activity that is failing now
        self._refusal, self._refused_at = "", 0.0
        self._count = 0
        self._last: tuple[str, str] | None = None

    def failed(self, activity: str, fault: str) -> None:
        if self._faults.get(activity) != fault:
            log.warning("Telegram %s: %s", activity, fault)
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
            log.info("Telegram %s works again", activity)

    def report(self) -> Json:
        working = "connecting" if self.last_poll is None else "polling"
        last_fault, last_fault_at = self._last or (None, None)
        recent = [self._refusal] if abs(self._clock() - self._refused_at) < REFUSAL_SECONDS else []
        return {
            "state": "failing" if self._faults else working if self.running else "standby",
            "bot": self.bot or None,
            "fault": " ".join(dict.fromkeys([*self._faults.values(), *recent])) or None,
            "faults": self._count,
            "lastFault": last_fault,
            "lastFaultAt": last_fault_at,
            "lastPoll": None if self.last_poll is None else timestamp(self.last_poll),
            "lastStranger": self.last_stranger,
        }
