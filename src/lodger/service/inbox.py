"""Files what a person should know in their inbox, and queues a notification for their browsers."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from lodger.core.delivery import Delivery
from lodger.core.errors import StorageError
from lodger.core.events import Approval
from lodger.core.markdown import code, escaped, fenced
from lodger.core.record import TurnRecord
from lodger.core.text import printable
from lodger.core.turn import Turn
from lodger.store.inbox import InboxKind
from lodger.store.store import Store

PUSH = "push"  # the channel of the routes `push:SUBSCRIPTION`
# Seconds in which someone at the page reads it, and their phone stays quiet.
NOTICE_GRACE, QUESTION_GRACE = 2, 10
SUMMARY_CHARS = 1000


class Filing(NamedTuple):
    """How a notice goes in the inbox."""

    kind: InboxKind = "alert"
    failed: bool = False  # though its status may be `ok`, as when one step of a job failed
    push: bool = True


class InboxDesk:
    """Each `add` is part of its caller's transaction."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._awaited: Counter[int] = Counter()

    def add_notice(self, record: TurnRecord, filing: Filing) -> None:
        failed = filing.failed or _failed(record)
        text = record.response
        if filing.kind == "reminder":
            text = text.removeprefix("Reminder: ")  # the item's heading says so
        item = self._store.inbox.add(record.session_id, filing.kind, text, failed)
        if filing.push:
            self._push(record.session_id, item)

    def add_question(self, approval: Approval, push: bool) -> None:
        summary = printable(approval.summary)
        shown = summary if len(summary) <= SUMMARY_CHARS else summary[:SUMMARY_CHARS] + "…"
        asker = approval.job_title or (approval.person and f"For {approval.person}")
        command = fenced(shown) if "\n" in shown else code(shown)
        text = f"{escaped(asker)}\n\n{command}" if asker else command
        item = self._store.inbox.add(approval.session_id, "question", text, approval_id=approval.id)
        if push:
            self._push(approval.session_id, item, patient=True)

    def add_reply(self, turn: Turn, record: TurnRecord) -> None:
        """Unless it reaches the person another way, or they stopped it themselves."""
        is_sent = bool(turn.submission.route) or turn.options.firing is not None
        if is_sent or self._awaited[turn.id] or record.answered_with or record.status == "aborted":
            return
        item = self._store.inbox.add(
            turn.session_id, "reply", record.response, _failed(record), turn.id
        )
        self._push(turn.session_id, item, patient=True)

    @contextmanager
    def awaiting(self, turn_id: int) -> Iterator[None]:
        """While a client waits for the reply. If that ends well, the client has it."""
        self._awaited[turn_id] += 1
        try:
            yield
        finally:
            self._awaited -= Counter([turn_id])
        self.saw_reply(turn_id)  # another process may have run the turn

    def saw_reply(self, turn_id: int) -> None:
        with suppress(StorageError):  # the reply itself must still go out
            self._store.inbox.drop_reply(turn_id)

    def _push(self, session_id: str, item: int, patient: bool = False) -> None:
        """What is patient has a line of its own, so that no reminder waits behind it."""
        line, grace = ("/later", QUESTION_GRACE) if patient else ("", NOTICE_GRACE)
        delivery, due = Delivery(session_id, inbox_item=item), self._store.clock() + grace
        for browser in self._store.subscriptions.all():
            self._store.parcels.add(f"{PUSH}:{browser.id}{line}", delivery, due)


def _failed(record: TurnRecord) -> bool:
    return record.status not in ("ok", "aborted")
