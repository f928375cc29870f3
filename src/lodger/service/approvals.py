"""Asks the owner about a call, and waits. A question outlives the process that asked it."""

import asyncio
import hashlib
import json
import secrets
from collections.abc import Callable
from typing import Literal

from msgspec import structs

from lodger.agent.setup import Consent, ConsentRequest
from lodger.config import Settings
from lodger.core.delivery import Delivery
from lodger.core.errors import ConflictError, NotFoundError, UsageError
from lodger.core.events import Answer, Answered, Approval, Asking, Emit
from lodger.core.grants import Grantable, Grants, in_words
from lodger.core.open_prefixes import prefix_warning
from lodger.core.turn import Turn
from lodger.schedules.retiring import is_retired
from lodger.service.background import Bell, surviving
from lodger.service.outbox import Outbox
from lodger.store.approvals import RulePairs, StoredRule
from lodger.store.schedules import Firing
from lodger.store.store import Store

POLL_SECONDS = 0.25
CLOCK_SLACK_SECONDS = 86_400  # with more time left than it was given, it was asked by a wrong clock
READING_SECONDS = 5  # a question younger than this can't have reached a phone and been read
REPEAT_SECONDS = 120  # within this of an answer, another may be the same one sent again
WITHDRAWN = "That was withdrawn: its job was removed or changed."
_LAST_ANSWER = "approvals:last-answer"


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
            turn = self._store.turns.find(stored.approval.turn_id)
            if stored.state == "withdrawn" or (turn and self._is_retired(turn)):
                raise ConflictError(WITHDRAWN)
            if stored.approval.expires <= self._store.clock():
                raise ConflictError("That approval has expired. Ask for the action again.")
            if answer == "wider" and not stored.wider:
                raise UsageError("That approval offers nothing wider. Answer once, always or no.")
            granted = answer != "no"
            if not self._store.approvals.move(
                approval_id, "pending", "granted" if granted else "denied"
            ):
                raise ConflictError("That approval is already answered, or its turn has ended.")
            if turn and answer in ("always", "wider"):
                firing = self._firing_of(turn)
                rules = stored.wider if answer == "wider" else stored.rules
                self._store.rules.add(rules, firing.schedule_id if firing else None)
            self._store.state.set(_LAST_ANSWER, str(self._store.clock()))
        self._bell.ring()
        return stored.approval

    def may_be_unread(self, approval: Approval, route: str) -> bool:
        """Whether an answer that names no question may be a repeat of the one before."""
        store, now = self._store, self._store.clock()
        if abs(now - float(store.state.get(_LAST_ANSWER) or 0)) > REPEAT_SECONDS:
            return False
        is_new = abs(now - approval.asked) < READING_SECONDS
        unsent = (parcel.delivery.approval for parcel in store.parcels.waiting(route))
        return is_new or approval in unsent

    async def ask(self, turn: Turn, question: ConsentRequest, emit: Emit) -> Consent:
        """Stops the turn of a job that has been removed or changed."""
        if turn.options.approvals != "ask":
            return "granted" if turn.options.approvals == "grant" else "nobody"
        approval = self._pose(turn, question)
        if approval is None:
            raise self._stopping(turn)
        emit(Asking(approval))
        consent = await self.wait(approval, lambda: self._is_retired(turn))
        emit(Answered(approval.id, consent == "granted"))
        if consent == "withdrawn":
            raise self._stopping(turn)
        return consent

    async def wait(
        self, approval: Approval, is_moot: Callable[[], bool]
    ) -> Consent | Literal["withdrawn"]:
        approvals = self._store.approvals
        while (stored := approvals.find(approval.id)) and stored.state != "closed":
            if stored.state == "withdrawn":
                return "withdrawn"
            left = approval.expires - self._store.clock()
            expired = not 0 < left < self._lifetime + CLOCK_SLACK_SECONDS
            if is_moot():
                approvals.move(approval.id, stored.state, "withdrawn")
            elif stored.state == "pending" and not expired:
                await self._bell.wait(POLL_SECONDS)
            elif approvals.move(approval.id, stored.state, "closed"):  # closing it spends it
                if stored.state == "denied":
                    return "denied"
                return "expired" if expired else "granted"
        return "expired"

    def rules_for(self, turn: Turn) -> RulePairs:
        """Those that the turn was given and, in a job, those that its own runs have gained."""
        rules, fixed, firing = self._store.rules, turn.options.rules, self._firing_of(turn)
        is_current = firing and not is_retired(self._store, firing)
        gained = rules.pairs(firing.schedule_id) if firing and is_current else ()
        return (rules.pairs() if fixed is None else fixed) + gained

    def _firing_of(self, turn: Turn) -> Firing | None:
        return self._store.firings.find(turn.options.firing) if turn.options.firing else None

    def _is_retired(self, turn: Turn) -> bool:
        if turn.options.firing is None:
            return False
        firing = self._firing_of(turn)
        return firing is None or is_retired(self._store, firing)

    def _stopping(self, turn: Turn) -> asyncio.CancelledError:
        """Raised, it ends the turn as /stop does, before any further call."""
        self._store.turns.change(turn.id, stopped=True)
        return asyncio.CancelledError()

    def _draft(self, turn: Turn, question: ConsentRequest) -> Approval:
        firing, now = self._firing_of(turn), self._store.clock()
        return Approval(
            id=secrets.token_hex(4),
            session_id=turn.session_id,
            turn_id=turn.id,
            tool=question.call.name,
            args=question.call.args,
            summary=question.summary,
            reason=question.reason,
            expires=now + self._lifetime,
            job=firing.schedule_id if firing else None,
            job_title=firing.title if firing else "",
            asked=now,
        )

    def _pose(self, turn: Turn, question: ConsentRequest) -> Approval | None:
        """None for a job that may ask no more."""
        digest = digest_of(question)
        with self._store.transaction():
            if earlier := self._store.approvals.unused(turn.id, digest):
                return earlier
            if self._is_retired(turn):
                return None
            draft = self._draft(turn, question)
            schedule = self._store.schedules.peek(draft.job) if draft.job else None
            is_last_run = schedule and schedule.state == "done"  # a rule would never be used
            always, wider = ((), ()) if is_last_run else (question.rules, question.wider)
            wider_words = [in_words(wider, draft.job), *(prefix_warning(*rule) for rule in wider)]
            approval = structs.replace(
                draft, always=in_words(always, draft.job), wider=" ".join(wider_words).strip()
            )
            self._store.approvals.add(approval, digest, always, wider)
            delivery = Delivery(turn.session_id, approval=approval, turn_id=turn.id)
            self._outbox.post_question(turn, delivery)
        return approval


def digest_of(question: ConsentRequest) -> str:
    call = question.call
    exact = json.dumps([call.id, call.name, call.args, question.summary], sort_keys=True)
    return hashlib.sha256(exact.encode()).hexdigest()


def add_rule(
    store: Store, settings: Settings, kind: Grantable, target: str, untrusted: bool
) -> StoredRule:
    """A folder or a prefix that the owner grants outright. Any folder holds despite taint."""
    from lodger.tools.closed import folder_rule
    from lodger.tools.shell.programs import prefix_rule

    if kind == "read":
        return store.rules.grant(folder_rule(settings, target))
    return store.rules.grant(prefix_rule(target, settings.workspace, untrusted))


def unindex_revoked(store: Store, settings: Settings) -> Callable[[], None]:
    """Blocking work that needs no store. No search shows a revoked folder's text meanwhile."""
    from lodger.tools.search.index import keep_only

    granted = Grants(frozenset((rule.kind, rule.target) for rule in store.rules.all())).folders

    def work() -> None:
        with surviving("Taking a revoked folder out of the search index"):
            keep_only(settings, granted)

    return work
