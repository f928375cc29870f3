"""Slash commands, written once for every channel. `/NAME` of a skill is a turn, not a command."""

import difflib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from msgspec import structs

from lodger import __version__
from lodger.agent.slash import parse_slash, skill_named
from lodger.core.errors import UsageError
from lodger.core.events import Answer
from lodger.core.markdown import bullets, code
from lodger.core.providers import check_model_name
from lodger.core.receipt import defused
from lodger.core.record import Status, TurnRecord, Usage, dollars
from lodger.core.turn import BRIEFING, Submission, Turn
from lodger.schedules.recurrence import in_words
from lodger.service.service import Service, new_session_id

SESSIONS_SHOWN = 10
RESUME = "Carry on with the task from where it stopped."
_STANDING = {"always": "/always", "wider": "/always wider"}


@dataclass(frozen=True)
class Call:
    service: Service
    submission: Submission
    args: str
    key: str | None  # the same key marks the same message, sent again

    @property
    def session_id(self) -> str:
        return self.submission.session_id


@dataclass(frozen=True)
class Switch:
    """Say `text`, and go on in another conversation."""

    session_id: str
    text: str


Outcome = str | tuple[str, Status] | Switch | Submission
Handler = Callable[[Call], Awaitable[Outcome]]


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


async def _new(call: Call) -> Switch:
    return Switch(new_session_id(), "Started a new conversation.")


async def _stop(call: Call) -> str:
    return "Stopping." if call.service.stop(call.session_id) else "Nothing is running."


async def _resume(call: Call) -> str | Submission:
    turns = [r for r in call.service.store.records.last(20, call.session_id) if r.user_input]
    if not turns or turns[-1].status == "ok":
        return "There is no stopped task in this conversation."
    return structs.replace(call.submission, text=f"{RESUME} {call.args}".strip())


def _undoing(redo: bool) -> Handler:
    async def handle(call: Call) -> tuple[str, Status]:
        from lodger.service.undoing import undo_command

        return await undo_command(call.service, call.submission, call.args, call.key, redo)

    return handle


async def _retry(call: Call) -> str | Submission:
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


async def _model(call: Call) -> str:
    conversations, configured = call.service.store.conversations, call.service.agent.settings.model
    if not call.args:
        found = conversations.find(call.session_id)
        current = (found and found.model) or configured
        return f"This conversation uses {code(current)}. Change it with `/model provider/NAME`."
    name = configured if call.args == "default" else check_model_name(call.args)
    call.service.agent.model(name)  # refuses a model whose key is missing
    conversations.ensure(call.session_id, "", route=call.submission.route)
    conversations.change(call.session_id, model="" if name == configured else name)
    return f"This conversation now uses {code(name)}."


async def _usage(call: Call) -> str:
    records = [r for r in call.service.store.records.each(call.session_id) if r.usage.requests]
    used = sum((record.usage for record in records), Usage())
    return (
        f"Turns: {len(records)}. Model requests: {used.requests}, in {used.model_seconds:.1f} s. "
        f"Tokens: {used.input_tokens:,} in ({used.cached_tokens:,} cached), "
        f"{used.output_tokens:,} out."
    ) + (f" Cost: {dollars(used.cost)}." if used.cost else "")


async def _context(call: Call) -> str:
    found = call.service.store.conversations.find(call.session_id)
    size = (await call.service.agent.model(found.model if found else "").info()).context
    used = found.window.used if found else 0
    lines = [f"Context: about {used:,} of {size:,} tokens ({used / size:.0%})."]
    if found and found.window.first:
        lines.append(
            f"The first {found.window.first} messages are summarised, and still searchable."
        )
    if found and found.tainted:
        lines.append("It holds untrusted content, so commands and changes need approval.")
    return " ".join(lines)


async def _sessions(call: Call) -> str | Switch:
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


async def _skills(call: Call) -> str:
    skills = (await call.service.agent.catalogue.offer(())).skills
    return bullets([f"/{skill.name}: {skill.description}" for skill in skills], "No skills.")


async def _memory(call: Call) -> str:
    lines = [f"{fact.id}: {code(fact.text)}" for fact in call.service.store.facts.all()]
    return bullets(lines, "Nothing is remembered yet.")


async def _briefing(call: Call) -> Submission:
    """A skill of that name comes first."""
    skills = (await call.service.agent.catalogue.offer(())).skills
    options = structs.replace(call.submission.options, briefing=not skill_named(BRIEFING, skills))
    return structs.replace(call.submission, options=options)


async def _schedules(call: Call) -> str:
    zone = call.service.agent.settings.zone
    lines = [
        f"{each.id}: {code(each.task)}, "
        + (
            f"next on {in_words(each.due, zone)}"
            if each.state == "active" and each.due
            else each.state
        )
        for each in call.service.store.schedules.all(include_done=False)
        if each.kind != "hook"
    ]
    return bullets(lines, "Nothing is scheduled.")


async def _approvals(call: Call) -> str:
    if call.service.agent.settings.member:
        return "Your agent's questions go to the owner, who alone can answer them."
    only = call.session_id if call.submission.options.room else None
    lines = [
        f"{code(a.id)} {a.tool}{f' for {a.person}' if a.person else ''}: {code(a.summary)}"
        + "".join(f"\n  - {_STANDING[answer]}: {code(text)}" for answer, text in a.grants.items())
        for a in call.service.approvals.pending(only)
    ]
    return bullets(lines, "Nothing is waiting for approval.")


def _answering(usual: Answer) -> Handler:
    async def handle(call: Call) -> str:
        words = call.args.split()
        answer = "wider" if usual == "always" and "wider" in words else usual
        named = " ".join(word for word in words if word != answer)
        here = call.service.approvals.pending(call.session_id)
        if call.service.agent.settings.member:
            return await _approvals(call)
        if not named and len(here) != 1:
            return "Name the approval. /approvals lists them."
        approval = call.service.approvals.answer(named or here[0].id, answer)
        outcome = f"{'Denied' if answer == 'no' else 'Approved'}: {code(approval.summary)}"
        granted = approval.grants.get(answer)
        return f"{outcome}\n\nFrom now on: {code(granted)}" if granted else outcome

    return handle


async def _version(call: Call) -> str:
    return f"lodger {__version__}"


COMMANDS: dict[str, Command] = {
    "help": Command("list the commands", _help),
    "new": Command("start a new conversation", _new),
    "stop": Command("stop what is running", _stop),
    "resume": Command("carry on with a stopped task", _resume),
    "undo": Command("take back the last turn that changed something", _undoing(redo=False)),
    "redo": Command("bring back what /undo took away", _undoing(redo=True)),
    "retry": Command("take back the last turn, and answer its message again", _retry),
    "model": Command("show or change this conversation's model", _model),
    "usage": Command("tokens, time and money used", _usage),
    "context": Command("how full the context is", _context),
    "sessions": Command("list conversations, or switch to one", _sessions),
    "skills": Command("list the skills", _skills),
    "memory": Command("list what is remembered", _memory, private=True),
    BRIEFING: Command("show your day", _briefing, private=True),
    "schedules": Command("list reminders and jobs", _schedules, private=True),
    "approvals": Command("list what waits for approval", _approvals),
    "approve": Command("allow a waiting action once", _answering("once")),
    "always": Command("allow a waiting action from now on", _answering("always")),
    "deny": Command("refuse a waiting action", _answering("no")),
    "version": Command("show lodger's version", _version),
}
