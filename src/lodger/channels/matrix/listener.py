"""Follows the rooms: accepts invitations, and hands over each message once it can be read."""

import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from msgspec import structs

from lodger.channels.chat.incoming import Address, Incoming
from lodger.channels.chat.markup import Span
from lodger.channels.chat.transport import Link, Outgoing, RefusedError, TransportError, key_of
from lodger.channels.matrix import history
from lodger.channels.matrix.client import MatrixClient
from lodger.channels.matrix.events import RoomEvent, read_event
from lodger.channels.matrix.position import Held, Position, last_position
from lodger.channels.matrix.reading import incoming
from lodger.channels.matrix.rooms import chat_of, is_direct
from lodger.channels.matrix.session import Batch, MatrixSession
from lodger.core.delivery import UndeliverableError

POLL_SECONDS = 30
INVITED_POLL_SECONDS = 5  # its sender may be made known, or a code opened, at any time
HELD_POLL_SECONDS = 1
KEY_SECONDS = 20
NO_KEY = (
    "I can't decrypt a message of yours, so I have not acted on it: its key never reached me. "
    "Send it again. If that fails too, type /discardsession in Element first."
)
WITHHELD = (
    "I can't decrypt a message of yours, so I have not acted on it: your app kept its key from me. "
    "Let it send to unverified sessions in this room, then send the message again."
)

Send = Callable[[Address, Outgoing], Awaitable[str]]
log = logging.getLogger("lodger")


class RoomListener:
    def __init__(
        self, link: Link, session: MatrixSession, client: MatrixClient, send: Send
    ) -> None:
        self._link, self._session, self._client, self._send = link, session, client, send
        self._deadlines: dict[str, float] = {}  # by event
        self._withheld: set[tuple[str, str]] = set()  # senders and their sessions

    async def run(self) -> None:
        client, session = self._client, self._session
        batch = await session.sync(client, 0)
        position = last_position(self._link.cursor, session.device.folder, client.user_id)
        if not position:  # the first start: all that was said so far is history
            token, invitations = batch.body["next_batch"], tuple(client.invited_rooms)
            position = Position(client.user_id, client.device_id, token, 0, (), invitations)
            self._link.receive([], position.cursor)
        session.listening = True
        try:
            while True:
                position = await self._take(batch, position)
                self._link.connected(client.user_id)
                await self._accept_invitations()
                seconds = INVITED_POLL_SECONDS if client.invited_rooms else POLL_SECONDS
                batch = await session.sync(client, HELD_POLL_SECONDS if position.held else seconds)
        finally:
            session.listening = False

    async def _take(self, batch: Batch, before: Position) -> Position:
        self._note_withheld(batch)
        heard, held = await self._read([*before.held, *await self._unread(batch, before)])
        now = structs.replace(
            before,
            device_id=self._client.device_id,
            token=batch.body["next_batch"],
            count=before.count + bool(heard),
            held=tuple(held),
            old_invitations=tuple(
                room for room in before.old_invitations if room not in self._client.rooms
            ),
        )
        if now != before:
            self._link.receive(heard, now.cursor)
        if heard:
            now.keep_copy(self._session.device.folder)
        return now

    async def _unread(self, batch: Batch, position: Position) -> list[Held]:
        client, upto = self._client, batch.body["next_batch"]
        if batch.since == position.token:
            joined = batch.body.get("rooms", {}).get("join", {})
            timelines = {room_id: room.get("timeline", {}) for room_id, room in joined.items()}
        else:  # after a start or a failure, no sync tells what came in between
            timelines = dict.fromkeys(client.rooms if upto != position.token else ())
        found: list[Held] = []
        for room_id, timeline in timelines.items():
            is_new = room_id not in position.old_invitations
            try:
                events = await history.unread(
                    client, room_id, position.token, upto, timeline, since_invited=is_new
                )
            except RefusedError as error:
                log.warning("Can't catch up on the Matrix room %s. %s", room_id, error)
                continue
            if position.device_id != client.device_id:  # the position may be a backup's
                running = time.monotonic() - self._session.began
                events = history.unanswered(events, client.user_id, running)
            theirs = (e for e in events if e.get("sender") != client.user_id)
            found += (Held(room_id, event) for event in theirs if "state_key" not in event)
        return found

    async def _read(self, waiting: list[Held]) -> tuple[list[Incoming], list[Held]]:
        """Each person's messages in a room stay in order, so one without its key holds the rest."""
        heard: list[Incoming] = []
        held: list[Held] = []
        blocked: set[tuple[str, str]] = set()
        for item in waiting:
            if not (room := self._client.rooms.get(item.room_id)):
                continue
            clear = self._client.decrypted(item.room_id, item.event)
            event = read_event(clear or item.event)
            lane, welcome = (item.room_id, event.sender), self._link.welcomes(event.sender)
            if not clear and not (welcome and _needs_answer(event)):
                continue
            if (not clear and self._may_get_key(event)) or lane in blocked:
                blocked.add(lane)
                held.append(item)
                continue
            self._deadlines.pop(event.event_id, None)
            if not clear:
                await self._admit_failure(item.room_id, event)
            elif found := await incoming(self._client, room, event, welcome):
                heard.append(found)
        return heard, held

    def _may_get_key(self, event: RoomEvent) -> bool:
        deadline = self._deadlines.setdefault(event.event_id, time.monotonic() + KEY_SECONDS)
        return time.monotonic() < deadline and not self._is_withheld(event)

    def _is_withheld(self, event: RoomEvent) -> bool:
        return (event.sender, event.content.session_id) in self._withheld

    def _note_withheld(self, batch: Batch) -> None:
        for event in batch.body.get("to_device", {}).get("events", []):
            if event.get("type") == "m.room_key.withheld" and self._link.welcomes(event["sender"]):
                self._withheld.add((event["sender"], str(event["content"].get("session_id"))))

    async def _admit_failure(self, room_id: str, event: RoomEvent) -> None:
        """In a group it may not have been meant for lodger, so there it is said once for a key."""
        room = self._client.rooms[room_id]
        about = event.event_id if is_direct(room, event.sender) else event.content.session_id
        text = WITHHELD if self._is_withheld(event) else NO_KEY
        if not is_direct(room, event.sender):
            text = f"{room.user_name(event.sender) or event.sender}, in case it was for me: {text}"
        address = Address(chat_of(room, event.sender), event.content.relation.thread)
        log.warning("Can't decrypt a Matrix message from %s.", event.sender)
        with suppress(RefusedError, UndeliverableError):
            await self._send(address, Outgoing([Span(text)], key_of("undecrypted", room_id, about)))

    async def _accept_invitations(self) -> None:
        """A stranger's is left open, since they may be let in later."""
        invited = self._client.invited_rooms
        for room_id, room in list(invited.items()):
            if room.inviter and self._link.welcomes(room.inviter):
                try:
                    await self._client.join(room_id)
                except RefusedError as error:
                    log.warning("Can't join the Matrix room %s. %s", room_id, error)
                except TransportError:  # the room's own server may be down: that stops nothing else
                    continue
                invited.pop(room_id, None)


def _needs_answer(event: RoomEvent) -> bool:
    """Not an edit, a reaction, a vote, or what was deleted. That much is not encrypted."""
    content = event.content
    is_there = bool(content.session_id or content.msgtype)
    return is_there and content.relation.rel_type in ("", "m.thread")
