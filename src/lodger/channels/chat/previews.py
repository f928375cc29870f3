"""The typing indicator and the growing reply. Both may be lost: the reply itself never is."""

import asyncio
import json
import secrets
import time
from functools import partial

from lodger.app import App
from lodger.channels.chat.incoming import Address
from lodger.channels.chat.markup import ITALIC, Span
from lodger.channels.chat.residents import Residents
from lodger.channels.chat.sender import Sender
from lodger.channels.chat.sessions import current_session
from lodger.channels.chat.transport import Outgoing, TransportError
from lodger.core import events
from lodger.core.delivery import UndeliverableError
from lodger.core.record import headline
from lodger.core.text import printable
from lodger.core.turn import Turn
from lodger.service.background import Bell, cancel_all, surviving
from lodger.store.store import Store

DRAFT_SECONDS = 1
DRAFT_RENEWAL_SECONDS = 20  # a draft lasts thirty
SETTLE_SECONDS = 2
ROLL_CALL_SECONDS = 5


class Leftovers:
    """Previews that are messages, noted so that a crash leaves none on show."""

    def __init__(self, store: Store, sender: Sender, transport: str) -> None:
        self._state, self._sender, self._prefix = store.state, sender, f"{transport}:preview:"

    def add(self, address: Address, message_id: str) -> None:
        place = json.dumps([address.chat, address.thread, message_id])
        self._state.set(f"{self._prefix}{address.chat}:{message_id}", place)

    async def clear(self) -> None:
        for name, place in self._state.with_prefix(self._prefix).items():
            chat, _, message_id = name.removeprefix(self._prefix).partition(":")
            chat, thread, message_id = json.loads(place) if place else (chat, "", message_id)
            await self.delete(Address(chat, thread), message_id)

    async def delete(self, address: Address, message_id: str) -> None:
        """One that can't be deleted now is tried again at the next start."""
        try:
            delete = partial(self._sender.transport.delete, address, message_id)
            await self._sender.offer(address, delete)
        except (TransportError, UndeliverableError) as error:
            if isinstance(error, TransportError) and error.passing:
                return
        self._state.remove(f"{self._prefix}{address.chat}:{message_id}")


class Previews:
    def __init__(self, residents: Residents, sender: Sender, transport: str) -> None:
        self._residents, self._sender, self._transport = residents, sender, transport
        self._leftovers = Leftovers(residents.owner.store, sender, transport)
        self._watched: dict[App, asyncio.Task[None]] = {}
        self._live: dict[tuple[App, int], tuple[Preview, asyncio.Task[None]]] = {}

    async def run(self) -> None:
        try:
            self.watch(self._residents.owner)
            with surviving("Clearing old previews"):
                await self._leftovers.clear()
            while True:
                with surviving("Looking for replies to preview"):
                    apps = self._residents.apps()
                    for app in apps:
                        self.watch(app)
                    await cancel_all(self._watched.pop(a) for a in set(self._watched) - set(apps))
                await asyncio.sleep(ROLL_CALL_SECONDS)
        finally:
            watched, self._watched = self._watched, {}
            await cancel_all([*watched.values(), *(task for _, task in self._live.values())])

    def watch(self, app: App) -> None:
        if app not in self._watched or self._watched[app].done():
            self._watched[app] = asyncio.create_task(self._follow(app))

    async def settle(self, app: App, turn_id: int) -> None:
        """End a turn's preview, since a draft that arrived after the reply would linger."""
        if live := self._live.get((app, turn_id)):
            live[0].end()
            await asyncio.wait([live[1]], timeout=SETTLE_SECONDS)

    async def _follow(self, app: App) -> None:
        with app.service.bus.subscribe(None) as bus:
            while True:
                heard = await bus.get()
                with surviving("Previewing a reply"):
                    self._hear(app, heard)

    def _hear(self, app: App, heard: events.TurnEvent) -> None:
        if live := self._live.get(key := (app, heard.turn_id)):
            live[0].hear(heard.event)
        elif isinstance(heard.event, events.Started):
            turn = app.store.turns.find(heard.turn_id)
            here = turn and turn.submission.route.startswith(f"{self._transport}:")
            if turn and here and not turn.options.background:
                preview = Preview(app.store, self._sender, self._leftovers, turn)
                self._live[key] = (preview, asyncio.create_task(self._show(key, preview)))

    async def _show(self, key: tuple[App, int], preview: "Preview") -> None:
        try:
            with surviving("Previewing a reply"):
                await preview.run()
        finally:
            del self._live[key]


class Preview:
    """A draft where there are drafts. Elsewhere, a silent message that is edited, then deleted."""

    def __init__(self, store: Store, sender: Sender, leftovers: Leftovers, turn: Turn) -> None:
        self._store, self._sender, self._leftovers, self._turn = store, sender, leftovers, turn
        self._address, self._limits = Address.of(turn.submission.route), sender.transport.limits
        self._text = self._remark = self._activity = ""
        self._ended = self._asking = False
        self._drafts = self._limits.drafts
        self._message_id = ""
        self._shown: list[Span] = []
        self._shown_at = time.monotonic() - (DRAFT_SECONDS if self._drafts else 0)
        self._typed_at = -float("inf")
        self._bell = Bell()

    def hear(self, event: events.Event) -> None:
        match event:
            case events.Text(text):
                self._text, self._activity = (self._text + text)[-2 * self._sender.most_units :], ""
            case events.Retract() | events.Started():
                self._text = ""
            case events.Progress(text):
                self._remark = headline(text, 300)
            case events.Calling(call):
                self._activity = f"Using {headline(call.name)}…"
            case events.Asking() | events.Answered():
                self._asking = isinstance(event, events.Asking)
            case events.Done():
                self.end()
        if not self._shown:
            self._bell.ring()

    def end(self) -> None:
        self._ended = True
        self._bell.ring()

    async def run(self) -> None:
        turn = self._turn
        while not self._ended and (status := self._store.turns.status(turn.id)):
            if status.done:
                break
            watched = current_session(self._store, turn.submission.route) == turn.session_id
            if watched and not self._asking:
                await self._refresh()
            await self._bell.wait(DRAFT_SECONDS)
        if self._message_id:
            await self._leftovers.delete(self._address, self._message_id)

    async def _refresh(self) -> None:
        if time.monotonic() - self._typed_at >= self._limits.typing_seconds - DRAFT_SECONDS / 2:
            self._typed_at = time.monotonic()
            await self._sender.typing(self._address)
        age = time.monotonic() - self._shown_at
        pause = DRAFT_SECONDS if self._drafts else self._limits.edit_seconds
        if self._ended or not pause or age < pause:
            return
        spans = await self._content()
        if self._ended:
            return
        if spans and (spans != self._shown or (self._drafts and age > DRAFT_RENEWAL_SECONDS)):
            self._shown_at = time.monotonic()
            await self._offer(spans)

    async def _content(self) -> list[Span]:
        doing = "\n".join(filter(None, (self._remark, self._activity)))
        # Words that were taken back must not stay on show.
        parts = await self._sender.messages_of(self._text) or self._sender.split(
            [Span(printable(doing) or "…" * bool(self._shown), (ITALIC,))]
        )
        return parts[-1] if parts else []

    async def _offer(self, spans: list[Span]) -> None:
        """If its markup is refused, it goes bare. If a bare draft is too, a message will do."""
        bare = [Span(span.text) for span in spans]
        for form in [spans] if bare == spans else [spans, bare]:
            try:
                await self._sender.offer(self._address, partial(self._send, form))
            except UndeliverableError:
                break
            except TransportError as error:
                if error.passing:
                    return
            else:
                self._shown = spans
                return
        self._drafts = False

    async def _send(self, spans: list[Span]) -> None:
        transport, address = self._sender.transport, self._address
        message = Outgoing(spans, secrets.token_hex(12), preview=True)
        if self._drafts:
            await transport.draft(address, self._turn.id, spans)
        elif self._message_id:
            await transport.edit(address, self._message_id, message)
        else:
            self._message_id = await transport.send(address, message)
            self._leftovers.add(address, self._message_id)
