"""A member's questions. They are kept in the owner's store, so only the owner can answer one."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Literal, Protocol

from msgspec import structs

from lodger.agent.setup import Consent, ConsentRequest
from lodger.config import Membership
from lodger.core.delivery import Delivery
from lodger.core.errors import ForbiddenError, StorageError
from lodger.core.events import Answer, Answered, Approval, Asking, Emit, Progress, TurnEvent
from lodger.core.ports import Bus
from lodger.core.record import headline
from lodger.core.turn import Turn
from lodger.service.approvals import ApprovalDesk, digest_of
from lodger.service.outbox import Outbox
from lodger.store.approvals import RulePairs
from lodger.store.store import Store

NO_SELF_APPROVAL = (
    "A member can't approve an action. With `ask`, lodger puts the question to the owner."
)
WAITING = "This needs the owner's approval, so I have asked and am waiting: {}"


class OwnersService(Protocol):
    store: Store
    bus: Bus
    outbox: Outbox
    approvals: ApprovalDesk


def questions_of(member_id: str) -> str:
    """The owner's conversation that holds them. It has no messages, so no prompt sees them."""
    return f"questions-{member_id}"


class ReferringDesk(ApprovalDesk):
    """Its own store never holds a question or a rule."""

    def __init__(
        self,
        store: Store,
        outbox: Outbox,
        lifetime: float,
        member: Membership,
        owner: Callable[[], OwnersService],
    ) -> None:
        super().__init__(store, outbox, lifetime)
        self._member, self._owner = member, owner

    def answer(self, approval_id: str, answer: Answer) -> Approval:
        raise ForbiddenError("Only the owner can answer a question. It has been put to them.")

    def rules_for(self, turn: Turn) -> RulePairs:
        return ()

    async def ask(self, turn: Turn, question: ConsentRequest, emit: Emit) -> Consent:
        if turn.options.approvals == "deny":
            return "nobody"
        owner, waiting = self._owner(), WAITING.format(headline(question.summary, 200))
        digest = f"{self._member.id} {turn.id} {digest_of(question)}"
        approval = owner.store.approvals.unused(0, digest)
        if approval is None:
            if self._is_retired(turn):
                raise self._stopping(turn)
            approval = self._refer(owner, self._draft(turn, question), digest)
            self._outbox.post(turn.submission.route, Delivery(turn.session_id, waiting))
        emit(Progress(waiting))
        owner.bus.publish(TurnEvent(approval.session_id, 0, Asking(approval)))
        consent: Consent | Literal["withdrawn"] = "expired"
        try:
            consent = await owner.approvals.wait(approval, lambda: self._is_retired(turn))
        except asyncio.CancelledError:
            with suppress(StorageError):  # after a restart it waits on, but not after a stop
                if (status := self._store.turns.status(turn.id)) is None or status.stopped:
                    owner.store.approvals.move(approval.id, "pending", "closed")
            raise
        finally:
            answered = Answered(approval.id, consent == "granted")
            owner.bus.publish(TurnEvent(approval.session_id, 0, answered))
        if consent == "withdrawn":
            raise self._stopping(turn)
        return consent

    def _refer(self, owner: OwnersService, draft: Approval, digest: str) -> Approval:
        name, session_id = self._member.name, questions_of(self._member.id)
        reason = f"This is for {name}. {draft.reason}"
        approval = structs.replace(
            draft, session_id=session_id, turn_id=0, reason=reason, person=name
        )
        with owner.store.transaction():
            if owner.store.people.find(self._member.id):  # else it counts as expired
                owner.store.conversations.ensure(session_id, f"Questions from {name}", "job")
                owner.store.approvals.add(approval, digest, ())
                owner.outbox.announce(Delivery(session_id, approval=approval))
        return approval
