"""Undo as a chat asks for it. A question is a reply, and the next command is its answer."""

from functools import partial

from lodger.core.errors import NotFoundError
from lodger.core.markdown import code
from lodger.core.record import Status
from lodger.core.turn import Submission
from lodger.service.service import Service
from lodger.store.history import HistoryEntry
from lodger.tools.threads import beside_store
from lodger.undo.outcome import UndoOutcome
from lodger.undo.undo import ConflictChoice, Undo, UndoRequest

ANSWERS: dict[str, ConflictChoice] = {"yes": "overwrite", "keep": "keep"}


async def carry_out(service: Service, request: UndoRequest) -> UndoOutcome | None:
    undo = Undo(service.store, service.agent.settings, service.queue.is_attended)
    return await beside_store(service.store, partial(undo.run, request))


async def undo_command(
    service: Service, submission: Submission, args: str, key: str | None, redo: bool
) -> tuple[str, Status]:
    """`/undo [yes|keep] [CONVERSATION]`, and `/redo` likewise."""
    first, _, rest = args.partition(" ")
    answer, verb = ANSWERS.get(first.lower()), "redo" if redo else "undo"
    named = rest.strip() if answer else args
    if named and not _is_reachable(service, submission, named):
        raise NotFoundError(
            f"There is no conversation {code(named)} here. Send /{verb} alone for this one."
        )
    session_id = named or submission.session_id
    for entry in service.store.history.newest(session_id) if key else ():
        if key in entry.replies:
            return entry.replies[key], "ok"

    def reply(outcome: UndoOutcome) -> str:
        yes, keep = (code(f"/{verb} {word} {named}".strip()) for word in ANSWERS)
        next_step = {
            "asking": f"\n\nSend {yes} to go ahead, or {keep} to keep that and {verb} the rest.",
            "failed": f"\n\nMend that and /{verb} again, or send {keep} to leave it.",
        }
        return outcome.in_words(code, submission.session_id) + next_step.get(outcome.state, "")

    def remember(entry: HistoryEntry, outcome: UndoOutcome) -> None:
        if key and outcome.state == "done":
            entry.replies[key] = reply(outcome)

    granted = answer is None and submission.options.approvals == "grant"
    request = UndoRequest(session_id, redo, "overwrite" if granted else answer, granted, remember)
    if outcome := await carry_out(service, request):
        return reply(outcome), "ok" if outcome.state == "done" else "intervention_required"
    hint = "" if redo or named else _elsewhere(service, submission)
    return f"There is nothing to {verb} in {'that' if named else 'this'} conversation.{hint}", "ok"


def _elsewhere(service: Service, submission: Submission) -> str:
    for entry in service.store.history.newest():
        other = entry.session_id
        is_open = entry.undone is None and other != submission.session_id
        if is_open and _is_reachable(service, submission, other):
            return f" {code(f'/undo {other}')} takes back the last change elsewhere."
    return ""


def _is_reachable(service: Service, submission: Submission, session_id: str) -> bool:
    """As with /sessions, a chat app reaches only its own conversations and jobs."""
    found = service.store.conversations.find(session_id)
    return found is not None and submission.route in ("", found.route)
