"""Asks the owner about a call, and waits. A question outlives the process that asked it."""

import hashlib
import json
import secrets

from lodger.agent.setup import Consent, Question
from lodger.core.delivery import Delivery
from lodger.core.errors import ConflictError, NotFoundError
from lodger.core.events import Answer, Answered, Approval, Asking, Emit
from lodger.core.turn import Turn
from lodger.service.background import Bell
from lodger.service.outbox import Outbox
from lodger.store.store import Store

POLL_SECONDS = 0.25
CLOCK_SLACK_SECONDS = 86_400  # with more time left than it was given, it was asked by a wrong clock


class ApprovalDesk:
    def __init__(self, store: Store, outbox: Outbox, lifetime: float) -> None:
        self._store, self._outbox, self._lifetime = store, outbox, lifetime
        self._bell = Bell()

    def pending(self, session_id: str | None = None) -> list[Approval]:
        return self._store.approvals.pending(session_id)

    def answer(self, approval_id: str, answer: Answer) -> Approval:
        """From any channel or process. Only the first answer counts."""
        with self._store.transaction():
            stored = self._store.approvals.find(approval_id)
            if stored is None:
                raise NotFoundError(f"There is no approval {approval_id!r}. /approvals lists them.")
            if stored.approval.expires <= self._store.clock():
                raise ConflictError("That approval has expired. Ask for the action again.")
            granted = answer != "no"
            if not self._store.approvals.move(
                approval_id, "pending", "granted" if granted else "denied"
            ):
                raise ConflictError("That approval is already answered, or its turn has ended.")
            if answer == "always":
                self._store.rules.add(stored.rules)
        self._bell.ring()
        return stored.approval

    async def ask(self, turn: Turn, question: Question, emit: Emit) -> Consent:
        if turn.options.approvals != "ask":
            return "granted" if turn.options.approvals == "grant" else "nobody"
        approval = self._pose(turn, question)
        emit(Asking(approval))
        consent = await self._wait(approval)
        emit(Answered(approval.id, consent == "granted"))
        return consent

    def _pose(self, turn: Turn, question: Question) -> Approval:
        call = question.call
        exact = json.dumps([call.id, call.name, call.args, question.summary], sort_keys=True)
        digest = hashlib.sha256(exact.encode()).hexdigest()
        with self._store.transaction():
            if earlier := self._store.approvals.unused(turn.id, digest):
                return earlier
            approval = Approval(
                id=secrets.token_hex(4),
                session_id=turn.session_id,
                turn_id=turn.id,
                tool=call.name,
                args=call.args,
                summary=question.summary,
                reason=question.reason,
                expires=self._store.clock() + self._lifetime,
            )
            self._store.approvals.add(approval, digest, question.rules)
            delivery = Delivery(turn.session_id, approval=approval, turn_id=turn.id)
            self._outbox.post(turn.submission.route, delivery)
        return approval

    async def _wait(self, approval: Approval) -> Consent:
        approvals = self._store.approvals
        while (stored := approvals.find(approval.id)) and stored.state != "closed":
            left = approval.expires - self._store.clock()
            expired = not 0 < left < self._lifetime + CLOCK_SLACK_SECONDS
            if stored.state == "pending" and not expired:
                await self._bell.wait(POLL_SECONDS)
            elif approvals.move(approval.id, stored.state, "closed"):  # closing it spends it
                if stored.state == "denied":
                    return "denied"
                return "expired" if expired else "granted"
        return "expired"
