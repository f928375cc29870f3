"""Asks the owner about a call, and waits. A question outlives the process that asked it."""

import hashlib
import json
import secrets
from collections.abc import Callable
from contextlib import suppress

from lodger.agent.setup import Consent, Question
from lodger.config import Settings
from lodger.core.delivery import Delivery
from lodger.core.errors import ConflictError, NotFoundError, UsageError
from lodger.core.events import Answer, Answered, Approval, Asking, Emit
from lodger.core.grants import Grantable, Grants, in_words
from lodger.core.turn import Turn
from lodger.service.background import Bell, surviving
from lodger.service.outbox import Outbox
from lodger.store.approvals import Rule, RulePairs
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
            if answer == "wider" and not stored.wider:
                raise UsageError("That approval offers nothing wider. Answer once, always or no.")
            granted = answer != "no"
            if not self._store.approvals.move(
                approval_id, "pending", "granted" if granted else "denied"
            ):
                raise ConflictError("That approval is already answered, or its turn has ended.")
            if answer in ("always", "wider"):
                self._grant(stored.approval, stored.wider if answer == "wider" else stored.rules)
        self._bell.ring()
        return stored.approval

    async def ask(self, turn: Turn, question: Question, emit: Emit) -> Consent:
        if turn.options.approvals != "ask":
            return "granted" if turn.options.approvals == "grant" else "nobody"
        approval = self._pose(turn, question)
        emit(Asking(approval))
        consent = await self.wait(approval)
        emit(Answered(approval.id, consent == "granted"))
        return consent

    def rules_for(self, turn: Turn) -> RulePairs:
        """Those that the turn was given and, in a job, those that its own runs have gained."""
        rules, fixed, job = self._store.rules, turn.options.rules, self._job_of(turn)
        return (rules.pairs() if fixed is None else fixed) + (rules.pairs(job) if job else ())

    def _grant(self, approval: Approval, rules: RulePairs) -> None:
        turn = self._store.turns.find(approval.turn_id)
        if turn and turn.options.firing is None:
            self._store.rules.add(rules)
        elif turn and (job := self._job_of(turn)):
            self._store.rules.add(rules, job)

    def _job_of(self, turn: Turn) -> int | None:
        """The schedule that the turn serves, unless it is gone or has another task by now."""
        firing = self._store.firings.find(turn.options.firing) if turn.options.firing else None
        with suppress(NotFoundError):
            if firing and self._store.schedules.get(firing.schedule_id).task == firing.task:
                return firing.schedule_id
        return None

    def _pose(self, turn: Turn, question: Question) -> Approval:
        call, digest = question.call, digest_of(question)
        with self._store.transaction():
            if earlier := self._store.approvals.unused(turn.id, digest):
                return earlier
            job = self._job_of(turn)
            has_future = job is not None or turn.options.firing is None
            always, wider = (question.rules, question.wider) if has_future else ((), ())
            approval = Approval(
                id=secrets.token_hex(4),
                session_id=turn.session_id,
                turn_id=turn.id,
                tool=call.name,
                args=call.args,
                summary=question.summary,
                reason=question.reason,
                expires=self._store.clock() + self._lifetime,
                always=in_words(always, job),
                wider=in_words(wider, job),
            )
            self._store.approvals.add(approval, digest, always, wider)
            delivery = Delivery(turn.session_id, approval=approval, turn_id=turn.id)
            self._outbox.post_question(turn, delivery)
        return approval

    async def wait(self, approval: Approval) -> Consent:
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


def digest_of(question: Question) -> str:
    call = question.call
    exact = json.dumps([call.id, call.name, call.args, question.summary], sort_keys=True)
    return hashlib.sha256(exact.encode()).hexdigest()


def add_rule(
    store: Store, settings: Settings, kind: Grantable, target: str, untrusted: bool
) -> Rule:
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
