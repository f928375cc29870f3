"""Commands that list approvals and answer them."""

from lodger.core.events import ONLY_ONCE, Answer, Approval
from lodger.core.markdown import bullets, code
from lodger.service.slash.call import CommandCall, CommandHandler

_STANDING = {"always": "/always", "wider": "/always wider"}
_MEMBERS_ONLY_WAIT = "Your agent's questions go to the owner, who alone can answer them."


async def approvals(call: CommandCall) -> str:
    if call.service.agent.settings.member:
        return _MEMBERS_ONLY_WAIT
    only = call.session_id if call.submission.options.room else None
    lines = [_line(approval) for approval in call.service.approvals.pending(only)]
    return bullets(lines, "Nothing is waiting for approval.")


def answering(usual: Answer) -> CommandHandler:
    async def handle(call: CommandCall) -> str:
        return _MEMBERS_ONLY_WAIT if call.service.agent.settings.member else _answer(call, usual)

    return handle


def _answer(call: CommandCall, usual: Answer) -> str:
    """Without an id, it is for the conversation's one question."""
    desk, words = call.service.approvals, call.args.split()
    answer = "wider" if usual == "always" and "wider" in words else usual
    named = " ".join(word for word in words if word != answer)
    if not named:
        here = desk.pending(call.session_id)
        if len(here) != 1:
            return "Name the approval. /approvals lists them."
        if desk.may_be_unread(here[0], call.submission.route):
            return (
                "That may have been meant for the last question, so it was not used. "
                f"This one is new:\n\n{bullets([_line(here[0])], '')}\n\n"
                f"Send /approve {here[0].id} or /deny {here[0].id}"
            )
        named = here[0].id
    approval = desk.answer(named, answer)
    outcome = f"{'Denied' if answer == 'no' else 'Approved'}: {code(approval.summary)}"
    if granted := approval.grants.get(answer):
        return f"{outcome}\n\nFrom now on: {code(granted)}"
    return f"{outcome}\n\n{ONLY_ONCE}" if answer == "always" else outcome


def _line(approval: Approval) -> str:
    whose = f" for {approval.person}" if approval.person else ""
    job = f" ({code(approval.job_title)})" if approval.job_title else ""
    grants = (f"\n  - {_STANDING[name]}: {code(text)}" for name, text in approval.grants.items())
    asked = f"{code(approval.id)} {approval.tool}{whose}{job}: {code(approval.summary)}"
    return asked + "".join(grants)
