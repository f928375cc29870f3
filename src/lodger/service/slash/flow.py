"""Commands that steer a conversation."""

from msgspec import structs

from lodger.agent.slash import skill_named
from lodger.core.markdown import code
from lodger.core.record import Status
from lodger.core.turn import BRIEFING, Submission
from lodger.service.service import new_session_id
from lodger.service.slash.call import Call, Handler, Switch

SESSIONS_SHOWN = 10
RESUME = "Carry on with the task from where it stopped."


async def new(call: Call) -> Switch:
    return Switch(new_session_id(), "Started a new conversation.")


async def stop(call: Call) -> str:
    return "Stopping." if call.service.stop(call.session_id) else "Nothing is running."


async def resume(call: Call) -> str | Submission:
    turns = [r for r in call.service.store.records.last(20, call.session_id) if r.user_input]
    if not turns or turns[-1].status == "ok":
        return "There is no stopped task in this conversation."
    return structs.replace(call.submission, text=f"{RESUME} {call.args}".strip())


def undoing(redo: bool) -> Handler:
    async def handle(call: Call) -> tuple[str, Status]:
        from lodger.service.undoing import undo_command

        return await undo_command(call.service, call.submission, call.args, call.key, redo)

    return handle


async def retry(call: Call) -> str | Submission:
    from lodger.service.undoing import clear_for_retry

    store = call.service.store
    if call.key and (earlier := store.turns.find_by_key(call.key)):
        return earlier.submission
    if store.turns.unfinished(call.session_id):
        return "The last message is still being answered. Wait for it, or /stop it."
    answered = [r for r in store.records.last(20, call.session_id) if r.turn_id]
    turn = answered and store.turns.find(answered[-1].answered_with or answered[-1].turn_id)
    if not turn:
        return "There is no message to try again in this conversation."
    again = structs.replace(
        turn.submission, route=call.submission.route, options=call.submission.options
    )
    return await clear_for_retry(call.service, turn) or again


async def sessions(call: Call) -> str | Switch:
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


async def briefing(call: Call) -> Submission:
    """A skill of that name comes first."""
    skills = (await call.service.agent.catalogue.offer(())).skills
    options = structs.replace(call.submission.options, briefing=not skill_named(BRIEFING, skills))
    return structs.replace(call.submission, options=options)
