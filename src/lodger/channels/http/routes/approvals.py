"""Questions to the owner, and the standing rules."""

from msgspec import Struct

from lodger.app import App
from lodger.channels.http.routing import PathId, Routes
from lodger.core.events import Answer, Approval
from lodger.core.grants import FOLDER, Grantable
from lodger.service.approvals import add_rule, unindex_revoked
from lodger.store.approvals import StoredRule
from lodger.tools.threads import in_background

routes = Routes()


class ApprovalAnswer(Struct):
    answer: Answer


class NewRule(Struct):
    kind: Grantable
    target: str
    untrusted: bool = False


@routes("GET /api/approvals")
async def list_approvals(app: App, session_id: str | None = None) -> list[Approval]:
    """What waits for approval, from every channel."""
    return app.service.approvals.pending(session_id)


@routes("POST /api/approvals/{approvalId}", members=False)
async def answer_approval(app: App, approval_id: str, body: ApprovalAnswer) -> Approval:
    """Answer a question. Only the first answer counts."""
    return app.service.approvals.answer(approval_id, body.answer)


@routes("GET /api/rules")
async def list_rules(app: App) -> list[StoredRule]:
    """The standing rules. One with a `job` holds for that schedule alone."""
    return app.store.rules.all()


@routes("POST /api/rules", status=201, members=False)
async def grant_rule(app: App, body: NewRule) -> StoredRule:
    """Allow a folder (`read`) or a command's start (`exec`); `untrusted`: after outside text."""
    return add_rule(app.store, app.settings, body.kind, body.target, body.untrusted)


@routes("DELETE /api/rules/{ruleId}")
async def revoke_rule(app: App, rule_id: PathId) -> None:
    """Ask again from now on."""
    if app.store.rules.revoke(rule_id).kind == FOLDER:
        await in_background(unindex_revoked(app.store, app.settings))
