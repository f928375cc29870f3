"""Commands that list approvals and answer them."""

from lodger.core.events import Answer
from lodger.core.markdown import bullets, code
from lodger.service.slash.call import Call, Handler

_STANDING = {"always": "/always", "wider": "/always wider"}


async def approvals(call: Call) -> str:
    if call.service.agent.settings.member:
        return "Your agent's questions go to the owner, who alone can answer them."
    only = call.session_id if call.submission.options.room else None
    lines = [
        f"{code(a.id)} {a.tool}{f' for {a.person}' if a.person else ''}: {code(a.summary)}"
        + "".join(f"\n  - {_STANDING[answer]}: {code(text)}" for answer, text in a.grants.items())
        for a in call.service.approvals.pending(only)
    ]
    return bullets(lines, "Nothing is waiting for approval.")


def answering(usual: Answer) -> Handler:
    async def handle(call: Call) -> str:
        words = call.args.split()
        answer = "wider" if usual == "always" and "wider" in words else usual
        named = " ".join(word for word in words if word != answer)
        here = call.service.approvals.pending(call.session_id)
        if call.service.agent.settings.member:
            return await approvals(call)
        if not named and len(here) != 1:
            return "Name the approval. /approvals lists them."
        approval = call.service.approvals.answer(named or here[0].id, answer)
        outcome = f"{'Denied' if answer == 'no' else 'Approved'}: {code(approval.summary)}"
        granted = approval.grants.get(answer)
        return f"{outcome}\n\nFrom now on: {code(granted)}" if granted else outcome

    return handle
