"""The port to a tool. A call is first prepared, so that the policy can judge its effects."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from msgspec import Struct

from lodger.core.grants import NO_GRANTS, Grants, Rule
from lodger.core.messages import Json, Message
from lodger.core.model import DISPATCH, SkillSpec, ToolSpec
from lodger.core.turn import BRIEFING, Turn, TurnOptions

EffectKind = Literal[
    "none",  # it changes nothing, and reaches nothing that the owner must allow
    "read",  # target: a path, symlinks resolved
    "write",  # the same
    "destroy",  # target: a path or a command that deletes, moves or overwrites
    "sandboxed",  # target: a command, run in the sandbox
    "exec",  # target: a command, run with the owner's rights
    "program",  # the same, but of plain words, and run with no shell: a prefix may cover it
    "declared",  # target: the owner's code and its needs. It is judged in place of its neighbours
    "fetch",  # target: a host
    "memory",  # a change to remembered facts
    "schedule",  # a change to schedules
    "message",  # target: someone else in the household, who gets a reminder
    "mail",  # target: the recipients of a mail that is sent
    "draft",  # a new draft in the owner's mailbox
    "event",  # a new event in the owner's calendar
    "event_change",  # an event is moved or cancelled, which undo can't take back
    "skill",  # target: the name of a skill that the agent writes
    "external",  # target: an MCP or Python tool that may change something
    "prelude",  # a look that runs alone, and whose follow-up is judged by itself
    "delegate",  # a subagent, whose own calls are judged one by one
]
HARMLESS_TO_REPEAT: frozenset[EffectKind] = frozenset({"none", "read", "fetch", "declared"})


class Effect(Struct, frozen=True):
    kind: EffectKind
    target: str = ""


HARMLESS = (Effect("none"),)
LOOK_FIRST = (Effect("prelude"),)
UNCHANGED_NOTE = "[This ran with the workspace read-only, so it changed no file.]"


class ToolOutput(Struct, frozen=True):
    """See `ToolResult` for the flags. The toolbox cuts a long text and saves the rest."""

    text: str
    failed: bool = False
    untrusted: bool = False
    final: bool = False
    files: tuple[str, ...] = ()
    relayed: bool = False
    orders: bool = False
    unknown: bool = False  # it may or may not have taken effect, so it must not be repeated
    # The run changed nothing and needs more rights: this is judged and run in its place.
    follow_up: "Action | None" = None


@dataclass(frozen=True)
class Action:
    """A validated call that has done nothing yet."""

    summary: str  # what an approval shows: the exact command, path or address
    effects: tuple[Effect, ...]  # with none declared, it may do anything
    run: Callable[[], Awaitable[ToolOutput]]  # may raise ToolError; must clean up when cancelled
    untrusted: bool = False  # whatever comes of it, even an error, may hold a stranger's words
    wider: Rule | None = None  # the folder or the prefix that the owner may choose to grant
    # A run that can change nothing and reach nothing. It is tried before the owner is asked.
    look: Callable[[], Awaitable[ToolOutput]] | None = None
    dictated: bool = False  # the person's own message spells it out, so taint can't have steered it

    @property
    def read_only(self) -> bool:
        """May run beside other reads, and again after a crash."""
        return bool(self.effects) and all(e.kind in HARMLESS_TO_REPEAT for e in self.effects)


@dataclass(frozen=True)
class ToolContext:
    turn: Turn
    workspace: Path
    tainted: bool
    room: int  # characters of output that fit the context
    tool_names: frozenset[str]  # all that this turn may call
    # One tool-less model call, with recovery: (instructions, input) -> text, or ToolError.
    complete: Callable[[str, str], Awaitable[str]]
    # Runs a task in a subagent's own context.
    delegate: Callable[[str], Awaitable[ToolOutput]]
    # The call is a guided model's, which errs often: what can't be taken back must ask first.
    careful: bool = False
    grants: Grants = NO_GRANTS


class Tool(Protocol):
    @property
    def spec(self) -> ToolSpec: ...

    def prepare(self, args: Json, context: ToolContext) -> Action:
        """Validate the arguments, or raise `ToolError` in words that the model can act on."""
        ...


@dataclass(frozen=True)
class Offer:
    """The tools of one step."""

    tools: Mapping[str, Tool]  # all that may be called
    listed: tuple[ToolSpec, ...]  # those in the prompt, in a stable order
    skills: tuple[SkillSpec, ...]  # every skill, in the prompt or not
    grants: Grants = NO_GRANTS  # set only for guided mode's glance
    whole: "Offer | None" = None  # of which this is a job's or a subagent's part
    room: bool = False  # others read the reply

    @property
    def skills_for_model(self) -> tuple[SkillSpec, ...]:
        return tuple(skill for skill in self.skills if not skill.by_hand)

    def within(self, options: TurnOptions) -> "Offer":
        """Only what a job or a subagent may use, or a turn in a group room."""
        allowed = set(self.tools if options.tools is None else options.tools)
        if options.subagent:
            allowed.discard("spawn_subagent")
        if options.room:
            allowed -= {"memory", BRIEFING}
        return Offer(
            {name: tool for name, tool in self.tools.items() if name in allowed},
            tuple(spec for spec in self.listed if spec.name in allowed),
            self.skills if DISPATCH in allowed else (),
            whole=self,
            room=options.room,
        )


class Catalogue(Protocol):
    async def offer(self, history: tuple[Message, ...], context: int = 0) -> Offer:
        """Called at every step, so cheap. `history` shows which tools were found on demand."""
        ...

    async def aclose(self) -> None: ...
