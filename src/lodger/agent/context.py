"""Keeps a conversation within the model's context.

Every compaction throws the prompt cache away, so it happens rarely and frees a lot: old tool
output goes first, and then older messages give way to a summary. The store keeps the originals.
"""

import itertools
from collections.abc import Awaitable, Callable

from msgspec import structs

from lodger.agent.overflow import shorten
from lodger.agent.transcript import Transcript
from lodger.core.events import Emit, Progress, Recovered
from lodger.core.journal import Window
from lodger.core.messages import AssistantMessage, Message, ToolResult, UserMessage
from lodger.core.model import Request
from lodger.core.record import call_in_words, headline
from lodger.core.step import Exchange
from lodger.core.tokens import message_tokens, request_tokens, scale_of, text_tokens

MOST_REPLY_TOKENS = 4096
MOST_RESULT_CHARS = 30_000
ENOUGH = 0.6  # compaction stops once the messages take this share of their budget
KEPT = 0.3  # the share of that budget left to recent messages beside a summary
TRIMMED_CHARS = 160
SMALLEST_CLIP = 200
SENT_AS_REPLY = "(It follows.)"
SUMMARISE = (
    "Summarise our conversation so far in a few lines, for your own later use. Keep names, "
    "numbers, paths, decisions and unfinished work. Write only the summary."
)

# A tool-less request -> the model's text, or None if it gave none worth keeping.
Writer = Callable[[Request], Awaitable[str | None]]


class Context:
    def __init__(
        self, transcript: Transcript, model: str, size: int, write: Writer, emit: Emit
    ) -> None:
        self._transcript, self._size, self._write, self._emit = transcript, size, write, emit
        if transcript.window.model != model:
            self._set(model=model, scale=1, limit=0)

    @property
    def _window(self) -> Window:
        return self._transcript.window

    @property
    def budget(self) -> int:
        """Tokens that a request may take, by our estimate; the rest is for the reply."""
        usable = self._size - min(self._size // 4, MOST_REPLY_TOKENS)
        return int(min(usable, self._window.limit or usable) / self._window.scale)

    def room(self, base: Request) -> int:
        """Characters for one tool result: about a third of what the messages may take."""
        return min(max(self.budget - request_tokens(base), 500), MOST_RESULT_CHARS)

    def room_for_user(self, base: Request, text: str) -> int:
        spare = (self.budget - request_tokens(base)) * 0.8
        return max(int(len(text) * spare / max(text_tokens(text), 1)), 500)

    def view(self, end: int | None = None) -> tuple[Message, ...]:
        """The messages as the model sees them."""
        window = self._window
        stored = enumerate(self._transcript.since(window.first), window.first)
        shown = [_reduced(m, at, window) for at, m in stored if end is None or at < end]
        for index, (result, reply) in enumerate(itertools.pairwise(shown)):
            # A skill's output that became the reply need not be read twice.
            if (
                _is_reply(result)
                and isinstance(reply, AssistantMessage)
                and reply.text == result.text
            ):
                shown[index] = structs.replace(result, text=SENT_AS_REPLY)
        if window.summary:
            shown.insert(0, UserMessage(window.summary, origin="lodger"))
        return tuple(shown)

    @property
    def turn_start(self) -> int:
        """Where this turn begins in `view`."""
        skipped = self._transcript.state.start - self._window.first
        return skipped + bool(self._window.summary) if skipped >= 0 else 0

    def quoted(self) -> tuple[str, ...]:
        """Other people's words that the model has seen, and that `view` no longer shows as such."""
        window = self._window
        first = min(window.first, self._transcript.state.start)
        hidden = [
            message.text
            for at, message in enumerate(self._transcript.since(first), first)
            if not isinstance(message, AssistantMessage)
            and (
                at < window.first
                or _is_reply(message)
                or _reduced(message, at, window) is not message
            )
        ]
        return tuple(filter(None, [window.summary, *hidden]))

    async def fitted(self, base: Request) -> Request:
        request = base.followed_by(*self.view())
        if request_tokens(request) <= self.budget:
            return request
        await self._compact(base)
        return base.followed_by(*self.view())

    def learn(self, exchange: Exchange) -> None:
        """Calibrate the estimate against what the provider counted."""
        estimate = request_tokens(exchange.request)
        usage = exchange.reply.usage if exchange.reply else None
        counted = usage.input_tokens // max(usage.requests, 1) if usage else 0
        scale = scale_of(counted, estimate) if counted else self._window.scale
        self._set(
            scale=round(scale, 2),
            used=round(estimate * scale) + (usage.output_tokens if usage else 0),
        )

    def overflowed(self, request: Request, base: Request) -> bool:
        """Learn that the context is smaller than this request. False if no compaction can help."""
        tokens, fixed = request_tokens(request), request_tokens(base)
        if len(request.messages) == 1 and len(request.messages[0].text) <= SMALLEST_CLIP:
            return False
        budget = fixed + (tokens - fixed) * 0.7
        self._set(limit=int(budget * self._window.scale))
        self._emit(Recovered("context_overflow"))
        return True

    async def _compact(self, base: Request) -> None:
        spare = self.budget - request_tokens(base)
        before = self._window
        self._set(trimmed=max(self._window.trimmed, self._last_step()))
        if self._view_tokens() > spare * ENOUGH:
            await self._summarise(base, spare)
        clip = max(len(message.text) for message in self.view())
        while self._view_tokens() > spare and clip > SMALLEST_CLIP:
            clip = max(clip * 3 // 4, SMALLEST_CLIP)
            self._set(clip=clip, clipped=self._transcript.end)
        if self._window.clipped != before.clipped:
            self._emit(Recovered("message_cut"))
        self._emit(Recovered("compacted"))
        self._transcript.save()

    async def _summarise(self, base: Request, spare: int) -> None:
        cut = self._cut(spare * KEPT)
        if cut <= self._window.first:
            return
        self._emit(Progress("Summarising earlier messages to make room."))
        tokens = min(max(spare // 6, 64), 800)
        older = self.view(cut)
        request = base.followed_by(*older, UserMessage(SUMMARISE, origin="lodger"))
        request = structs.replace(
            request, sampling=structs.replace(base.sampling, max_tokens=tokens)
        )
        written = await self._write(request) if request_tokens(request) <= self.budget else None
        notes = shorten(written or _summary_by_code(older), tokens * 4)
        summary = f"Summary of our conversation so far:\n{notes}"
        this_turn = self._transcript.this_turn
        if cut > self._transcript.state.start:
            # The task itself is never left to a summary.
            asked = (m.text for m in this_turn if isinstance(m, UserMessage) and m.origin == "user")
            summary += "\n\nThe request you are working on:\n" + shorten(
                "\n".join(asked), max(spare, 400)
            )
        self._set(first=cut, summary=summary)

    def _cut(self, kept_tokens: float) -> int:
        """The earliest position from which the rest is small; never between call and result."""
        window, cut, tokens = self._window, self._last_step(), 0
        for at, message in reversed(
            list(enumerate(self._transcript.since(window.first), window.first))
        ):
            tokens += message_tokens(_reduced(message, at, window))
            if tokens > kept_tokens:
                break
            # The summary takes the user's seat, so an assistant's message follows it best.
            if isinstance(message, AssistantMessage):
                cut = min(cut, at)
        return cut

    def _last_step(self) -> int:
        """Position of the newest message that is no tool result: what the model must still see."""
        return self._transcript.end - len(self._transcript.last_results()) - 1

    def _view_tokens(self) -> int:
        return message_tokens(*self.view())

    def _set(self, **changes: object) -> None:
        self._transcript.window = structs.replace(self._window, **changes)


def _is_reply(message: Message) -> bool:
    return isinstance(message, ToolResult) and message.final


def _reduced(message: Message, position: int, window: Window) -> Message:
    """The same object if nothing is left out."""
    if position < window.trimmed:
        if isinstance(message, ToolResult) and len(message.text) > TRIMMED_CHARS * 2:
            return structs.replace(
                message, text=f"{message.text[:TRIMMED_CHARS]} [older output cut]"
            )
        if isinstance(message, UserMessage) and message.images:
            message = structs.replace(message, images=())
    if position < window.clipped and len(message.text) > window.clip:
        message = structs.replace(message, text=shorten(message.text, window.clip))
    if position < window.clipped and isinstance(message, AssistantMessage) and message.calls:
        calls = tuple(
            structs.replace(call, args={k: _clipped(v, window.clip) for k, v in call.args.items()})
            for call in message.calls
        )
        message = structs.replace(message, calls=calls)
    return message


def _clipped(value: object, room: int) -> object:
    return shorten(value, room) if isinstance(value, str) else value


def _summary_by_code(messages: tuple[Message, ...]) -> str:
    """A summary by code, for when the model can't write one."""
    lines = []
    for message in messages:
        if isinstance(message, UserMessage):
            own = message.origin == "lodger"
            lines.append(
                message.text.partition("\n")[2] if own else f"User: {headline(message.text)}"
            )
        elif isinstance(message, AssistantMessage):
            calls = [call_in_words(call) for call in message.calls]
            lines.append(
                f"You used {', '.join(calls)}" if calls else f"You: {headline(message.text)}"
            )
    return "\n".join(lines)
