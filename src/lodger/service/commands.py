"""Slash commands, written once for every channel. `/NAME` of a skill is a turn, not a command."""

import difflib
from dataclasses import dataclass

from lodger.agent.slash import parse_slash, skill_named
from lodger.core.errors import UsageError
from lodger.core.markdown import bullets
from lodger.core.receipt import defused
from lodger.core.record import Status, TurnRecord
from lodger.core.turn import BRIEFING, Submission, Turn
from lodger.service.service import Service
from lodger.service.slash import answers, flow, listings, model
from lodger.service.slash.call import Call, Handler, Outcome, Switch


@dataclass(frozen=True)
class Command:
    description: str
    handler: Handler
    private: bool = False  # its answer is not for a group room


async def dispatch(
    service: Service, submission: Submission, key: str | None = None
) -> Turn | TurnRecord:
    """A channel's one way in. A command is answered at once; anything else becomes a turn.

    A command's record names the conversation to go on in, which /new and /sessions change.
    """
    service.check(submission)
    session_id, slash = submission.session_id, parse_slash(submission.text)
    if slash is None:
        return service.submit(submission, key)
    name, args = slash
    outcome: Outcome
    if name in COMMANDS and COMMANDS[name].private and submission.options.room:
        outcome = f"Others can read this room. Send me /{name} in a direct chat."
    elif name in COMMANDS:
        try:
            outcome = await COMMANDS[name].handler(Call(service, submission, args, key))
        except UsageError as error:
            outcome = str(error)
    else:
        skills = (await service.agent.catalogue.offer(())).skills
        close = difflib.get_close_matches(
            name, [*COMMANDS, *(skill.name for skill in skills)], 1, 0.7
        )
        # "/tmp is full" is a sentence, not a command.
        if skill_named(name, skills) or (args and not close):
            return service.submit(submission, key)
        outcome = f"There is no /{name}. " + (
            f"Did you mean /{close[0]}?" if close else "Try /help."
        )
    if isinstance(outcome, Submission):
        return service.submit(outcome, key)
    if isinstance(outcome, Switch):
        session_id, outcome = outcome.session_id, outcome.text
    asked = service.agent.redact(submission.text)
    status: Status = "ok"
    text, status = (outcome, status) if isinstance(outcome, str) else outcome
    # A listing may hold what a model wrote.
    return service.own_record(session_id, asked, defused(text), status)


async def _help(call: Call) -> str:
    lines = [f"/{name}: {command.description}" for name, command in COMMANDS.items()]
    return bullets([*lines, "/SKILL text: run a skill"], "")


COMMANDS: dict[str, Command] = {
    "help": Command("list the commands", _help),
    "new": Command("start a new conversation", flow.new),
    "stop": Command("stop what is running", flow.stop),
    "resume": Command("carry on with a stopped task", flow.resume),
    "undo": Command("take back the last turn that changed something", flow.undoing(redo=False)),
    "redo": Command("bring back what /undo took away", flow.undoing(redo=True)),
    "retry": Command("take back the last turn, and answer its message again", flow.retry),
    "model": Command("show or change this conversation's model", model.choose),
    "usage": Command("tokens, time and money used", model.usage),
    "context": Command("how full the context is", listings.context),
    "sessions": Command("list conversations, or switch to one", flow.sessions),
    "skills": Command("list the skills", listings.skills),
    "memory": Command("list what is remembered", listings.memory, private=True),
    BRIEFING: Command("show your day", flow.briefing, private=True),
    "schedules": Command("list reminders and jobs", listings.schedules, private=True),
    "approvals": Command("list what waits for approval", answers.approvals),
    "approve": Command("allow a waiting action once", answers.answering("once")),
    "always": Command("allow a waiting action from now on", answers.answering("always")),
    "deny": Command("refuse a waiting action", answers.answering("no")),
    "version": Command("show lodger's version", listings.version),
}
