"""Slash commands, written once for every channel. `/NAME` of a skill is a turn, not a command."""

import difflib
from dataclasses import dataclass
from functools import partial
from typing import Literal

from lodger.agent.slash import parse_slash, skill_named
from lodger.core.errors import UsageError
from lodger.core.markdown import bullets
from lodger.core.receipt import defused
from lodger.core.record import Status, TurnRecord
from lodger.core.turn import BRIEFING, Submission, Turn
from lodger.service.service import Service, check_key
from lodger.service.slash import answers, flow, listings, model
from lodger.service.slash.call import CommandCall, CommandHandler, CommandOutcome, Switch
from lodger.service.slash.once import once


@dataclass(frozen=True)
class Command:
    description: str
    handler: CommandHandler
    private: bool = False  # its answer is not for a group room
    # Sent again with the same key, a command that acts gives its first answer. If a crash came
    # before that answer, one that `resumes` runs again; one that acts `once` says so instead.
    repeat: Literal["harmless", "once", "resumes"] = "harmless"


async def dispatch(
    service: Service, submission: Submission, key: str | None = None
) -> Turn | TurnRecord:
    """A channel's one way in. A command is answered at once; anything else becomes a turn.

    A command's record names the conversation to go on in, which /new and /sessions change.
    """
    service.check(submission)
    slash = parse_slash(submission.text)
    if slash is None:
        return service.submit(submission, key)
    name, args = slash
    call, command = CommandCall(service, submission, args, check_key(key)), COMMANDS.get(name)
    if command is None:
        return _settle(call, await _skill_or_slip(call, name))
    if command.private and submission.options.room:
        return _settle(call, f"Others can read this room. Send me /{name} in a direct chat.")
    run = partial(_run, command, call)
    if key and command.repeat != "harmless":
        return await once(call, key, run, resumes=command.repeat == "resumes")
    return await run()


async def _run(command: Command, call: CommandCall) -> Turn | TurnRecord:
    try:
        outcome = await command.handler(call)
    except UsageError as error:
        outcome = str(error)
    return _settle(call, outcome)


async def _skill_or_slip(call: CommandCall, name: str) -> str | Submission:
    skills = (await call.service.agent.catalogue.offer(())).skills
    close = difflib.get_close_matches(name, [*COMMANDS, *(skill.name for skill in skills)], 1, 0.7)
    # "/tmp is full" is a sentence, not a command.
    if skill_named(name, skills) or (call.args and not close):
        return call.submission
    return f"There is no /{name}. " + (f"Did you mean /{close[0]}?" if close else "Try /help.")


def _settle(call: CommandCall, outcome: CommandOutcome) -> Turn | TurnRecord:
    service, session_id = call.service, call.session_id
    if isinstance(outcome, Turn):
        return outcome
    if isinstance(outcome, Submission):
        return service.submit(outcome, call.key)
    if isinstance(outcome, Switch):
        session_id, outcome = outcome.session_id, outcome.text
    asked = service.agent.redact(call.submission.text)
    status: Status = "ok"
    text, status = (outcome, status) if isinstance(outcome, str) else outcome
    # A listing may hold what a model wrote.
    return service.own_record(session_id, asked, defused(text), status)


async def _help(call: CommandCall) -> str:
    lines = [f"/{name}: {command.description}" for name, command in COMMANDS.items()]
    return bullets([*lines, "/SKILL text: run a skill"], "")


COMMANDS: dict[str, Command] = {
    "help": Command("list the commands", _help),
    "new": Command("start a new conversation", flow.new, repeat="resumes"),
    "stop": Command("stop what is running", flow.stop, repeat="once"),
    "resume": Command("carry on with a stopped task", flow.resume, repeat="resumes"),
    "undo": Command(
        "take back the last turn that changed something", flow.undoing(redo=False), repeat="resumes"
    ),
    "redo": Command("bring back what /undo took away", flow.undoing(redo=True), repeat="resumes"),
    "retry": Command(
        "take back the last turn, and answer its message again", flow.retry, repeat="resumes"
    ),
    "rename": Command("give this conversation a title", flow.rename, repeat="resumes"),
    "model": Command("show or change this conversation's model", model.choose, repeat="resumes"),
    "usage": Command("tokens, time and money used", model.usage),
    "context": Command("how full the context is", listings.context),
    "sessions": Command("list conversations, or switch to one", flow.sessions),
    "skills": Command("list the skills", listings.skills),
    "memory": Command("list what is remembered", listings.memory, private=True),
    BRIEFING: Command("show your day", flow.briefing, private=True),
    "schedules": Command("list reminders and jobs", listings.schedules, private=True),
    "approvals": Command("list what waits for approval", answers.approvals),
    "approve": Command("allow a waiting action once", answers.answering("once"), repeat="once"),
    "always": Command(
        "allow a waiting action from now on", answers.answering("always"), repeat="once"
    ),
    "deny": Command("refuse a waiting action", answers.answering("no"), repeat="once"),
    "version": Command("show lodger's version", listings.version),
}
