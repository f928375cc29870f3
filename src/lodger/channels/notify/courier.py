"""Turns a delivery into one notification, for the address that its route names."""

from collections.abc import Callable
from pathlib import Path

from lodger.app import App
from lodger.core.delivery import Delivery, Parcel, UndeliverableError
from lodger.core.errors import LodgerError
from lodger.core.events import Approval
from lodger.core.record import headline
from lodger.core.text import printable, storable
from lodger.tools.threads import in_background

TITLE, QUESTION_TITLE = "lodger", "lodger is waiting for your answer"
FAILURE_KEY = "notify.failure."
SUMMARY_CHARS = 1000
TRIES_BEFORE_POINTER = 5
POINTER = "A message for you could not be sent here. It is on the web page."


class NotifyCourier:
    def __init__(self, app: App) -> None:
        self._app, self._addresses = app, app.settings.notify_addresses

    async def deliver(self, parcel: Parcel, mark_sent: Callable[[int], None]) -> None:
        name, delivery = parcel.route.partition(":")[2].partition("/")[0], parcel.delivery
        if name not in self._addresses:
            raise UndeliverableError("There is no longer an address of that name.")
        if delivery.approval and not self._waits(delivery.approval):
            return
        try:
            await self.send(name, _text_of(delivery), delivery.approval is not None)
        except LodgerError:
            if parcel.attempts < TRIES_BEFORE_POINTER:
                raise
            # If this arrives it was the text that was refused, which must not block the rest.
            await self.send(name, POINTER)

    async def send(self, name: str, text: str, is_question: bool = False) -> None:
        """At once, past the outbox. A failure is kept for `doctor`."""
        state, text = self._app.store.state, self._app.redact(text)

        def work() -> None:
            from lodger.channels.notify.address import NotifyAddress

            title = QUESTION_TITLE if is_question else TITLE
            NotifyAddress(self._addresses[name]).send(title, text, is_question)

        try:
            await in_background(work)
        except LodgerError as error:
            state.set(FAILURE_KEY + name, str(error))
            raise
        if state.get(FAILURE_KEY + name):
            state.remove(FAILURE_KEY + name)

    def _waits(self, approval: Approval) -> bool:
        """A member's question is in another store, so only its expiry is known here."""
        stored = self._app.store.approvals.find(approval.id)
        return approval.expires > self._app.clock() and (not stored or stored.state == "pending")


def _text_of(delivery: Delivery) -> str:
    if approval := delivery.approval:
        summary = printable(approval.summary)
        shown = summary if len(summary) <= SUMMARY_CHARS else summary[:SUMMARY_CHARS] + "…"
        how = f"Answer on the web page, or with: lodger approvals answer {approval.id} once"
        job = f"Asked by {printable(approval.job_title)}\n\n" if approval.job_title else ""
        return f"{job}{shown}\n\n{printable(approval.reason)}\n\n{how}"
    names = ", ".join(headline(storable(Path(file).name)) for file in delivery.files)
    files = f"On the web page: {names}" if names else ""
    return "\n\n".join(filter(None, [delivery.text.strip(), files])) or "(The reply was empty.)"
