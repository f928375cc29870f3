"""Turns a delivery into messages, files and speech, and sends them in that order."""

import io
import os
import secrets
from collections.abc import Callable
from functools import partial
from pathlib import Path

from lodger import voice
from lodger.app import App
from lodger.channels.chat.command_marks import as_typed_there
from lodger.channels.chat.incoming import Address
from lodger.channels.chat.markup import ITALIC, PRE, Span, literal, plain
from lodger.channels.chat.previews import Previews
from lodger.channels.chat.questions import Questions, pose
from lodger.channels.chat.refusals import SendAttempt, SendStep
from lodger.channels.chat.sender import Sender
from lodger.channels.chat.sessions import current_session
from lodger.channels.chat.transport import Choice, Outgoing, Upload, key_of
from lodger.core.delivery import Delivery, Parcel, UndeliverableError
from lodger.core.errors import LodgerError, NotFoundError
from lodger.core.events import Approval
from lodger.core.record import headline
from lodger.core.text import printable, storable
from lodger.safe_files import open_regular
from lodger.service.sent_copies import open_as_sent
from lodger.tools.threads import beside_store

MAX_REPLY_CHARS = 100_000  # a longer one goes as a file
LABEL_CHARS = 40
NOTHING = "(The reply was empty.)"
NO_COPY = "That is {} as it is today. No copy was kept when the reply was written."


class ChatCourier:
    """For the outbox of one `App`."""

    def __init__(self, app: App, sender: Sender, previews: Previews, questions: Questions) -> None:
        self._app, self._store = app, app.store
        self._sender, self._previews, self._questions = sender, previews, questions

    async def deliver(self, parcel: Parcel, mark_sent: Callable[[int], None]) -> None:
        if not parcel.delivery.approval:
            await self._previews.settle(self._app, parcel.delivery.turn_id)
        # A parcel's id may be used again, and a service would drop the later one as a repeat.
        state, name = self._store.state, f"chat:sending:{parcel.route}"
        if not (salt := state.get(name)):
            state.set(name, salt := secrets.token_hex(8))
        try:
            await self._deliver(parcel, mark_sent, key_of(salt, parcel.id, parcel.delivery.text))
        except UndeliverableError:
            state.remove(name)
            raise
        state.remove(name)

    async def _deliver(self, parcel: Parcel, mark_sent: Callable[[int], None], key: str) -> None:
        route, delivery = parcel.route, parcel.delivery
        if delivery.approval:
            steps = self._question(route, delivery.approval)
        else:
            steps = await self._reply(route, delivery)
        for number, step in enumerate(steps[parcel.parts_sent :], parcel.parts_sent + 1):
            attempt = SendAttempt(self._sender, Address.of(route), step, key_of(key, number))
            if not await attempt.see_through(parcel.attempts):
                if delivery.approval:
                    return  # no buttons under a command that was not shown whole
                if not delivery.session_id:  # such as a command's answer, which no log holds yet
                    text = delivery.text.replace(literal(""), "")
                    self._app.service.notify(current_session(self._store, route), "", text)
            mark_sent(number)

    def _question(self, route: str, approval: Approval) -> list[SendStep]:
        stored = self._store.approvals.find(approval.id)
        if not stored or stored.state != "pending" or approval.expires <= self._store.clock():
            return []
        spans, choices = pose(approval, self._sender.transport.limits)
        session_id = "" if approval.person else approval.session_id  # its reason names them
        *parts, last = self._labelled(route, session_id, self._sender.split(spans))
        address = Address.of(route)
        sends = [partial(self._message, address, part) for part in parts]
        sends.append(partial(self._ask, address, last, choices, approval))
        advice = "Answer it on the web page, or with `lodger approvals`."
        return [SendStep(send, "a request for approval", advice) for send in sends]

    async def _reply(self, route: str, delivery: Delivery) -> list[SendStep]:
        address, text = Address.of(route), as_typed_there(delivery, self._sender.transport.limits)
        too_long = len(text) > MAX_REPLY_CHARS
        parts = (await self._sender.messages_of(text[:MAX_REPLY_CHARS]))[: 1 if too_long else None]
        if not (parts or delivery.files):
            parts = [[Span(NOTHING)]]
        session_id = delivery.session_id or current_session(self._store, route)
        kept = (
            f"The whole text is on the web page, and in `lodger conversations export {session_id}`."
        )
        steps = [
            SendStep(
                partial(self._message, address, part),
                f"part {number} of a reply" if len(parts) > 1 else "a reply",
                kept,
                plain(part),
            )
            for number, part in enumerate(self._labelled(route, delivery.session_id, parts), 1)
        ]
        if too_long:
            whole = partial(self._sender.text_file, address, text, "The whole reply")
            steps.append(SendStep(whole, "a long reply", kept))
        turn_id = delivery.files_of or delivery.turn_id
        for path in map(Path, delivery.files):
            name, place = headline(storable(path.name)), headline(storable(str(path.parent)), 200)
            send = partial(self._file, address, turn_id, path)
            steps.append(SendStep(send, name, f"It is in {place}."))
        if delivery.spoken and self._app.settings.piper_voice and parts:
            words = "".join(s.text for part in parts for s in part if PRE not in s.tags)
            steps.append(SendStep(partial(self._speech, address, words), "a spoken reply", kept))
        return steps

    def _labelled(self, route: str, session_id: str, parts: list[list[Span]]) -> list[list[Span]]:
        """The label moves no cut, so a retry finds the same parts even after a switch."""
        if not parts or session_id in ("", current_session(self._store, route)):
            return parts
        found = self._store.conversations.find(session_id)
        title = headline((found and found.title) or session_id, LABEL_CHARS)
        return [[Span(f"[{printable(title)}]", (ITALIC,)), Span("\n"), *parts[0]], *parts[1:]]

    async def _message(self, address: Address, spans: list[Span], key: str) -> None:
        await self._sender.message(address, Outgoing(spans, key))

    async def _ask(
        self,
        address: Address,
        spans: list[Span],
        choices: tuple[Choice, ...],
        approval: Approval,
        key: str,
    ) -> None:
        question = Outgoing(spans, key, choices)
        if self._sender.transport.limits.answers != "reactions":
            await self._sender.message(address, question)
            return
        async with self._questions.posing:
            self._questions.note(await self._sender.message(address, question), approval)

    async def _file(self, address: Address, turn_id: int, path: Path, key: str) -> None:
        name, most = storable(path.name), self._sender.transport.limits.upload_bytes
        as_sent = partial(open_as_sent, self._store, self._app.settings, turn_id, str(path))
        try:
            copy = await beside_store(self._store, as_sent)
            with copy or open_regular(path) as file:
                size = os.fstat(file.fileno()).st_size
                if 0 < size <= most:
                    await self._sender.upload(address, Upload(name, file, size, key))
                    if copy is None:
                        words = NO_COPY.format(headline(name))
                        await self._sender.text(address, words, key_of(key, "today"))
                    return
            problem = f"it is over {most / 2**20:.3g} MB" if size else "it is empty"
        except NotFoundError:
            problem = "its copy has made way for newer ones. Ask for it again"
        except OSError as error:
            problem = error.strerror or str(error)
        await self._sender.text(address, f"Can't send {headline(name)}: {problem}.", key)

    async def _speech(self, address: Address, words: str, key: str) -> None:
        """The text has arrived, so a failure here is only for `status`."""
        if not words.strip():
            return
        try:
            sound = await voice.in_background(voice.speak, self._app.settings, words)
            speech = Upload("reply.ogg", io.BytesIO(sound), len(sound), key, voice=True)
            await self._sender.upload(address, speech)
        except LodgerError as error:
            self._sender.health.failed("speech", str(error))
        else:
            self._sender.health.recovered("speech")
