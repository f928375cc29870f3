"""The typing indicator and the growing reply. Both may be lost: the reply itself never is."""

import asyncio
import time
from contextlib import suppress

from lodger.channels.chat.markup import ITALIC, Span, plain, to_html
from lodger.channels.chat.splitting import MAX_UNITS, messages_of, split
from lodger.channels.telegram.api import ApiError
from lodger.channels.telegram.inbox import current_session
from lodger.channels.telegram.sender import NO_LINK_PREVIEW, Sender
from lodger.channels.telegram.updates import CHANNEL, Address
from lodger.core import events
from lodger.core.messages import Json
from lodger.core.record import headline
from lodger.core.text import printable
from lodger.core.turn import Turn
from lodger.service.background import Bell, cancel_all, surviving
from lodger.service.service import Service
from lodger.store.store import Store

TYPING_SECONDS = 4  # Telegram shows it for five
DRAFT_SECONDS = 1
DRAFT_RENEWAL_SECONDS = 20  # a draft lasts thirty
EDIT_SECONDS = 4  # a group allows twenty messages and edits a minute
SETTLE_SECONDS = 2
LEFTOVERS = "telegram:preview:"


async def show_typing(sender: Sender, address: Address) -> None:
    with suppress(ApiError):
        await sender.offer("sendChatAction", address, {"action": "typing"})


class Previews:
    def __init__(self, service: Service, sender: Sender) -> None:
        self._service, self._store, self._sender = service, service.store, sender
        self._live: dict[int, tuple[Preview, asyncio.Task[None]]] = {}

    async def run(self) -> None:
        try:
            with self._service.bus.subscribe(None) as bus:
                with surviving("Clearing old Telegram previews"):
                    for name in self._store.state.with_prefix(LEFTOVERS):
                        await _delete(self._store, self._sender, name)
                while True:
                    heard = await bus.get()
                    with surviving("Previewing a reply"):
                        self._hear(heard)
        finally:
            await cancel_all(task for _, task in self._live.values())

    async def settle(self, turn_id: int) -> None:
        """End a turn's preview, since a draft that arrived after the reply would linger."""
        if live := self._live.get(turn_id):
            live[0].end()
            await asyncio.wait([live[1]], timeout=SETTLE_SECONDS)

    def _hear(self, heard: events.TurnEvent) -> None:
        if live := self._live.get(heard.turn_id):
            live[0].hear(heard.event)
        elif isinstance(heard.event, events.Started):
            turn = self._store.turns.find(heard.turn_id)
            here = turn and turn.submission.route.startswith(f"{CHANNEL}:")
            if turn and here and not turn.options.background:
                preview = Preview(self._store, self._sender, turn)
                self._live[turn.id] = (preview, asyncio.create_task(self._show(turn.id, preview)))

    async def _show(self, turn_id: int, preview: "Preview") -> None:
        try:
            with surviving("Previewing a reply"):
                await preview.run()
        finally:
            del self._live[turn_id]


class Preview:
    """A draft in a private chat. Elsewhere, a silent message that is edited, then deleted."""

    def __init__(self, store: Store, sender: Sender, turn: Turn) -> None:
        self._store, self._sender, self._turn = store, sender, turn
        self._address = Address.of(turn.submission.route)
        self._text = self._remark = self._activity = ""
        self._ended = self._asking = False
        self._drafts, self._html = self._address.chat > 0, True
        self._message = ""  # its name among the leftovers
        self._shown: list[Span] = []
        self._shown_at = time.monotonic() - (DRAFT_SECONDS if self._drafts else 0)
        self._typed_at = -float("inf")
        self._bell = Bell()

    def hear(self, event: events.Event) -> None:
        match event:
            case events.Text(text):
                self._text, self._activity = (self._text + text)[-2 * MAX_UNITS :], ""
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
        while not self._ended and (status := self._store.turns.status(self._turn.id)):
            if status.done:
                break
            watched = current_session(self._store, self._address) == self._turn.session_id
            if watched and not self._asking:
                await self._refresh()
            await self._bell.wait(DRAFT_SECONDS)
        if self._message:
            await _delete(self._store, self._sender, self._message)

    async def _refresh(self) -> None:
        if time.monotonic() - self._typed_at >= TYPING_SECONDS - DRAFT_SECONDS / 2:
            self._typed_at = time.monotonic()
            await show_typing(self._sender, self._address)
        age = time.monotonic() - self._shown_at
        if self._ended or age < (DRAFT_SECONDS if self._drafts else EDIT_SECONDS):
            return
        spans = await self._content()
        if self._ended:
            return
        if spans and (spans != self._shown or (self._drafts and age > DRAFT_RENEWAL_SECONDS)):
            self._shown_at = time.monotonic()
            try:
                await self._send(spans)
                self._shown = spans
            except ApiError as error:
                if error.says("parse entities"):
                    self._html = False
                elif not error.passing:
                    self._drafts = False

    async def _content(self) -> list[Span]:
        doing = "\n".join(filter(None, (self._remark, self._activity)))
        # Words that were taken back must not stay on show.
        parts = await asyncio.to_thread(messages_of, self._text) or split(
            [Span(printable(doing) or "…" * bool(self._shown), (ITALIC,))]
        )
        return parts[-1] if parts else []

    async def _send(self, spans: list[Span]) -> None:
        params: Json = {"text": to_html(spans), "parse_mode": "HTML"}
        if not self._html:
            params = {"text": plain([Span(span.text) for span in spans])}
        offer, address = self._sender.offer, self._address
        if self._drafts:
            draft = {"draft_id": self._turn.id, "can_stop": True}
            await offer("sendMessageDraft", address, params | draft)
        elif self._message:
            chat, target = _target(self._message)
            await offer("editMessageText", chat, params | target | NO_LINK_PREVIEW)
        else:
            quiet = {"disable_notification": True, **NO_LINK_PREVIEW}
            sent = await offer("sendMessage", address, params | quiet)
            self._message = f"{LEFTOVERS}{address.chat}:{sent['message_id']}"
            self._store.state.set(self._message, "")


def _target(name: str) -> tuple[Address, Json]:
    chat, message_id = map(int, name.removeprefix(LEFTOVERS).split(":"))
    return Address(chat), {"message_id": message_id}


async def _delete(store: Store, sender: Sender, name: str) -> None:
    """One that can't be deleted now is tried again at the next start."""
    try:
        await sender.offer("deleteMessage", *_target(name))
    except ApiError as error:
        if error.passing:
            return
    store.state.remove(name)
