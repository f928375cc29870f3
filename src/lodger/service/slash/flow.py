"""Commands that steer a conversation."""

from msgspec import structs

from lodger.agent.slash import skill_named
from lodger.core.markdown import code
from lodger.core.record import Status
from lodger.core.turn import BRIEFING, Submission, Turn
from lodger.service import naming
from lodger.service.service import new_session_id
from lodger.service.slash.call import CommandCall, CommandHandler, Switch

SESSIONS_SHOWN = 10
RESUME = "Carry on with the task from where it stopped."


async def new(call: CommandCall) -> Switch:
    return Switch(new_session_id(), "Started a new conversation.")


async def stop(call: CommandCall) -> str:
    return "Stopping." if call.service.stop(call.session_id) else "Nothing is running."


async def resume(call: CommandCall) -> str | Submission:
    turns = [r for r in call.service.store.records.last(20, call.session_id) if r.user_input]
    if not turns or turns[-1].status == "ok":
        return "There is no stopped task in this conversation."
    return structs.replace(call.submission, text=f"{RESUME} {call.args}".strip())


def undoing(redo: bool) -> CommandHandler:
    async def handle(call: CommandCall) -> tuple[str, Status]:
        from lodger.service.undoing import undo_command

        return await undo_command(call.service, call.submission, call.args, call.key, redo)

    return handle


async def retry(call: CommandCall) -> str | Turn:
    """`/retry keep` leaves the changes in place; without that they would be made twice."""
    from lodger.service.retrying.attempt import BUSY, EarlierAttempt

    if call.service.store.turns.unfinished(call.session_id):
        return BUSY
    if (last := call.service.store.versions.last_turn(call.session_id)) is None:
        return "There is no message to try again in this conversation."
    attempt = EarlierAttempt(call.service, last)
    undos = [] if call.args.lower().split()[:1] == ["keep"] else await attempt.take_back()
    for undo in undos:
        told = undo.in_words(code, call.session_id)
        if undo.state != "done":
            keep = "`/retry keep` leaves everything as it is."
            return f"{told}\n\nSettle that with /undo, then /retry to run it once more. {keep}"
        if undo.remarks:
            return f"{told}\n\nSend /retry again to run it once more."
    return attempt.resend(call.submission.route, call.submission.options, call.key, undos)


async def rename(call: CommandCall) -> str | Submission:
    """A skill of that name comes first."""
    service, conversations = call.service, call.service.store.conversations
    if skill_named("rename", (await service.agent.catalogue.offer(())).skills):
        return call.submission
    if not call.args:
        return "Give the new title, as in `/rename Trip to Lisbon`."
    with service.store.transaction():
        conversations.ensure(call.session_id, "", route=call.submission.route)
        title = naming.rename(service.store, call.session_id, call.args)
    return f"This conversation is now called {code(title)}."


async def sessions(call: CommandCall) -> str | Switch:
    route = call.submission.route or None
    recent = call.service.store.conversations.recent(SESSIONS_SHOWN, route)
    recent.sort(key=lambda conversation: conversation.created)  # numbers that hold still
    for number, conversation in enumerate(recent, 1):
        if call.args in (str(number), conversation.id):
            return Switch(
                conversation.id, f"Switched to {code(conversation.title or conversation.id)}."
            )
    if call.args:
        return f"There is no conversation {code(call.args)}. /sessions lists them."
    busy = call.service.store.turns.busy_sessions()
    lines = [
        f"{number}. {code(c.title or c.id)}"
        + (" (current)" if c.id == call.session_id else "")
        + (" (working)" if c.id in busy else "")
        for number, c in enumerate(recent, 1)
    ]
    return (
        "\n".join([*lines, "", "Switch with `/sessions NUMBER`."])
        if lines
        else "No conversations yet."
    )


async def briefing(call: CommandCall) -> Submission:
    """A skill of that name comes first."""
    skills = (await call.service.agent.catalogue.offer(())).skills
    options = structs.replace(call.submission.options, briefing=not skill_named(BRIEFING, skills))
    return structs.replace(call.submission, options=options)
