"""Questions to the owner, and the standing rules."""

from msgspec import Struct

from lodger.app import App
from lodger.channels.http.routing import Id, Routes
from lodger.core.events import Answer, Approval
from lodger.store.approvals import Rule

routes = Routes()


class Verdict(Struct):
    answer: Answer


@routes("GET /api/approvals")
async def list_approvals(app: App, session_id: str | None = None) -> list[Approval]:
    """What waits for approval, from every channel."""
    return app.service.approvals.pending(session_id)


@routes("POST /api/approvals/{approvalId}")
async def answer_approval(app: App, approval_id: str, body: Verdict) -> Approval:
    """Answer a question. Only the first answer counts."""
    return app.service.approvals.answer(approval_id, body.answer)


@routes("GET /api/rules")
async def list_rules(app: App) -> list[Rule]:
    """What an answer of `always` has allowed."""
    return app.store.rules.all()


@routes("DELETE /api/rules/{ruleId}")
async def revoke_rule(app: App, rule_id: Id) -> None:
    """Ask again from now on."""
    app.store.rules.revoke(rule_id)
