"""Questions to the owner, and the standing rules that an answer of "always" leaves."""

from collections.abc import Iterable
from typing import Literal

import msgspec
from msgspec import Struct
from sqlalchemy import delete, insert, select, update

from lodger.core.errors import NotFoundError
from lodger.core.events import Approval
from lodger.core.ports import Clock
from lodger.core.text import storable
from lodger.store.database import Database, to_json
from lodger.store.tables import approvals, rules

ApprovalState = Literal["pending", "granted", "denied", "closed"]
RulePairs = tuple[tuple[str, str], ...]


class Rule(Struct, frozen=True):
    id: int
    kind: str
    target: str
    created: float


class StoredApproval(Struct, frozen=True):
    approval: Approval
    state: ApprovalState
    rules: RulePairs


class Approvals:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db, self._clock = db, clock

    def add(self, approval: Approval, digest: str, always: RulePairs) -> None:
        self._db.run(
            insert(approvals).values(
                id=approval.id,
                session_id=approval.session_id,
                turn_id=approval.turn_id,
                digest=digest,
                body=to_json(approval),
                rules=to_json(always),
                state="pending",
                expires=approval.expires,
            )
        )

    def find(self, approval_id: str) -> StoredApproval | None:
        row = self._db.first(select(approvals).where(approvals.c.id == storable(approval_id)))
        if row is None:
            return None
        always = msgspec.json.decode(row.rules, type=RulePairs)
        return StoredApproval(msgspec.json.decode(row.body, type=Approval), row.state, always)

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
        self._db.run(update(approvals).where(approvals.c.turn_id == turn_id).values(state="closed"))


class Rules:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db, self._clock = db, clock

    def all(self) -> list[Rule]:
        return [Rule(*row) for row in self._db.rows(select(rules).order_by(rules.c.id))]

    def pairs(self) -> RulePairs:
        return tuple((rule.kind, rule.target) for rule in self.all())

    def add(self, pairs: Iterable[tuple[str, str]]) -> None:
        for kind, target in sorted(set(pairs) - set(self.pairs())):
            self._db.run(insert(rules).values(kind=kind, target=target, created=self._clock()))

    def revoke(self, rule_id: int) -> None:
        if rule_id not in {rule.id for rule in self.all()}:
            raise NotFoundError(f"There is no rule {rule_id}. `lodger rules list` shows them.")
        self._db.run(delete(rules).where(rules.c.id == rule_id))
