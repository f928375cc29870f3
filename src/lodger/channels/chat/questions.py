"""How a request for approval is put, and how a button or a reaction answers it."""

import asyncio
from typing import NamedTuple

from lodger.channels.chat.incoming import Press
from lodger.channels.chat.markup import BOLD, PRE, Span
from lodger.channels.chat.transport import Choice, Limits
from lodger.core.events import ONLY_ONCE, Answer, Approval
from lodger.core.text import printable, storable
from lodger.store.store import Store

KEPT_SECONDS = 86_400  # past its expiry, so that a late reaction is still told why it failed


class Way(NamedTuple):
    label: str
    emoji: str
    command: str
    outcome: str


WAYS: dict[Answer, Way] = {
    "once": Way("Approve", "✅", "approve", "Approved."),
    "always": Way("Always", "🔁", "always", "Always allowed."),
    "wider": Way("Wider", "📂", "always wider", "Wider grant made."),
    "no": Way("Deny", "❌", "deny", "Denied."),
}


def answer_of_emoji(emoji: str) -> Answer | None:
    bare = emoji.replace("\ufe0f", "")
    return next((answer for answer, way in WAYS.items() if way.emoji == bare), None)


def outcome_of(answer: Answer, approval: Approval) -> str:
    """Anyone can react with an emoji that was not offered."""
    is_once = answer == "always" and not approval.always
    return f"Approved. {ONLY_ONCE}" if is_once else WAYS[answer].outcome


def pose(approval: Approval, limits: Limits) -> tuple[list[Span], tuple[Choice, ...]]:
    """Not Markdown: the owner must see exactly what would run."""
    ways = {answer: WAYS[answer] for answer in approval.answers}
    spans = [
        Span(f"Allow {approval.tool}?", (BOLD,)),
        Span(f" {approval.reason}\n"),
        *([Span(f"Asked by {approval.job_title}\n")] if approval.job_title else []),
        Span(approval.summary, (PRE,)),
        *(Span(f"\n{WAYS[answer].label}: {text}") for answer, text in approval.grants.items()),
    ]
    if limits.answers == "reactions":
        legend = ", ".join(f"{way.emoji} {way.label}" for way in ways.values())
        spans.append(Span(f"\nReact with: {legend}"))
    if limits.answers != "buttons":
        mark = limits.command_mark
        commands = ", ".join(f"{mark}{way.command} {approval.id}" for way in ways.values())
        spans.append(Span(f"\n{'Send' if limits.answers == 'commands' else 'Or send'}: {commands}"))
    choices = (Choice(w.label, f"{answer}:{approval.id}", w.emoji) for answer, w in ways.items())
    shown = [Span(storable(printable(text)), tags) for text, tags in spans]
    return shown, () if limits.answers == "commands" else tuple(choices)


class Questions:
    """Which message asks which question, for transports whose reactions can't say."""

    def __init__(self, store: Store, transport: str) -> None:
        self._store, self._prefix = store, f"{transport}:question:"
        self.posing = asyncio.Lock()  # a reaction may come before `send` has returned the id

    def note(self, message_id: str, approval: Approval) -> None:
        state = self._store.state
        with self._store.transaction():
            for name, value in state.with_prefix(self._prefix).items():
                if float(value.split()[1]) + KEPT_SECONDS < self._store.clock():
                    state.remove(name)
            state.set(self._prefix + message_id, f"{approval.id} {approval.expires}")

    async def read(self, press: Press) -> tuple[Answer, str] | None:
        """The answer and the approval's id."""
        if press.data:
            choice, _, approval_id = press.data.partition(":")
            return next(((answer, approval_id) for answer in WAYS if answer == choice), None)
        async with self.posing:
            asked = self._store.state.get(self._prefix + press.message_id)
        answer = answer_of_emoji(press.emoji)
        return (answer, asked.split()[0]) if answer and asked else None
