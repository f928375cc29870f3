"""Questions to the owner, and the standing rules that an answer of "always" leaves."""

from collections.abc import Iterable
from typing import Literal

import msgspec
from msgspec import Struct
from sqlalchemy import delete, insert, select, update

from lodger.core.errors import NotFoundError
from lodger.core.events import Approval
from lodger.core.open_prefixes import prefix_warning
from lodger.core.ports import Clock
from lodger.core.text import storable, to_json
from lodger.store.database import Database
from lodger.store.tables import approvals, rules

ApprovalState = Literal["pending", "granted", "denied", "closed", "withdrawn"]
RulePairs = tuple[tuple[str, str], ...]
_JOB = "job:"  # a job's rule is stored with the kind `job:ID:KIND`, which no other turn matches


class StoredRule(Struct, frozen=True):
    id: int
    kind: str
    target: str
    created: float
    job: int | None = None  # the one schedule that it holds for
    warning: str = ""  # if it allows far more than it seems to


class StoredApproval(Struct, frozen=True):
    approval: Approval
    state: ApprovalState
    rules: RulePairs
    wider: RulePairs = ()


class _Choices(Struct, frozen=True):
    """The `rules` column of a question that offers "wider". Any other holds just the pairs."""

    always: RulePairs
    wider: RulePairs


class Approvals:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db, self._clock = db, clock

    def add(
        self, approval: Approval, digest: str, always: RulePairs, wider: RulePairs = ()
    ) -> None:
        self._db.run(
            insert(approvals).values(
                id=approval.id,
                session_id=approval.session_id,
                turn_id=approval.turn_id,
                digest=digest,
                body=to_json(approval),
                rules=to_json(_Choices(always, wider) if wider else always),
                state="pending",
                expires=approval.expires,
            )
        )

    def find(self, approval_id: str) -> StoredApproval | None:
        row = self._db.first(select(approvals).where(approvals.c.id == storable(approval_id)))
        if row is None:
            return None
        stored = msgspec.json.decode(row.rules, type=RulePairs | _Choices)
        choices = stored if isinstance(stored, _Choices) else _Choices(stored, ())
        approval = msgspec.json.decode(row.body, type=Approval)
        return StoredApproval(approval, row.state, choices.always, choices.wider)

    def unused(self, turn_id: int, digest: str) -> Approval | None:
        """The question that a turn had asked about this very call before a restart."""
        same = (approvals.c.turn_id == turn_id, approvals.c.digest == digest)
        row = self._db.first(select(approvals.c.body).where(*same, approvals.c.state != "closed"))
        return msgspec.json.decode(row.body, type=Approval) if row else None

    def pending(self, session_id: str | None = None) -> list[Approval]:
        live = (approvals.c.state == "pending", approvals.c.expires > self._clock())
        query = select(approvals.c.body).where(*live).order_by(approvals.c.expires)
        if session_id is not None:
            query = query.where(approvals.c.session_id == session_id)
        return [msgspec.json.decode(row.body, type=Approval) for row in self._db.rows(query)]

    def move(self, approval_id: str, source: ApprovalState, target: ApprovalState) -> bool:
        """True for the one caller that makes the change."""
        change = update(approvals).where(approvals.c.id == approval_id, approvals.c.state == source)
        return self._db.run(change.values(state=target)).rowcount == 1

    def close_all(self, turn_id: int) -> None:
        own = (approvals.c.turn_id == turn_id, approvals.c.state != "withdrawn")
        self._db.run(update(approvals).where(*own).values(state="closed"))

    def withdraw_all(self, turn_id: int) -> None:
        """Also one that is granted, and has not been used yet."""
        own = (approvals.c.turn_id == turn_id, approvals.c.state != "closed")
        self._db.run(update(approvals).where(*own).values(state="withdrawn"))


class Rules:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db, self._clock = db, clock

    def all(self) -> list[StoredRule]:
        return [_rule(*row) for row in self._db.rows(select(rules).order_by(rules.c.id))]

    def pairs(self, job: int | None = None) -> RulePairs:
        """The owner's general rules, or those of one job alone."""
        return tuple((rule.kind, rule.target) for rule in self.all() if rule.job == job)

    def add(self, pairs: Iterable[tuple[str, str]], job: int | None = None) -> None:
        for kind, target in sorted(set(pairs) - set(self.pairs(job))):
            stored = kind if job is None else f"{_JOB}{job}:{kind}"
            self._db.run(insert(rules).values(kind=stored, target=target, created=self._clock()))

    def grant(self, pair: tuple[str, str]) -> StoredRule:
        self.add([pair])
        return next(r for r in self.all() if (r.kind, r.target, r.job) == (*pair, None))

    def drop_job(self, schedule_id: int) -> None:
        """For a schedule that is removed, or gets a new task."""
        self._db.run(delete(rules).where(rules.c.kind.startswith(f"{_JOB}{schedule_id}:")))

    def revoke(self, rule_id: int) -> StoredRule:
        rule = next((rule for rule in self.all() if rule.id == rule_id), None)
        if rule is None:
            raise NotFoundError(f"There is no rule {rule_id}. `lodger rules list` shows them.")
        self._db.run(delete(rules).where(rules.c.id == rule_id))
        return rule


def _rule(rule_id: int, kind: str, target: str, created: float) -> StoredRule:
    job = None
    if kind.startswith(_JOB):
        number, _, kind = kind.removeprefix(_JOB).partition(":")
        job = int(number)
    return StoredRule(rule_id, kind, target, created, job, prefix_warning(kind, target))
