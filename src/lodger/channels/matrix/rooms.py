"""Which room an address means.

A group's chat is its room's id. A direct chat is the person's id followed by the room's, or alone.
So a room that gains a third member gets neither the private conversation nor its reminders.
"""

import asyncio
import re
from typing import Any

from lodger.channels.chat.incoming import Address
from lodger.channels.chat.transport import RefusedError, TransportError
from lodger.channels.matrix.client import MatrixClient
from lodger.channels.matrix.session import MatrixSession
from lodger.core.delivery import UndeliverableError

ENCRYPTION = {"type": "m.room.encryption", "content": {"algorithm": "m.megolm.v1.aes-sha2"}}
NEW_ROOM_CHECKS, CHECK_SECONDS = 100, 0.1


def is_direct(room: Any, person: str) -> bool:
    """Nobody else is in it or invited, or could walk in or look in."""
    closed = room.join_rule == "invite" and room.history_visibility != "world_readable"
    return closed and set(room.users) - {room.own_user_id} == {person}


def chat_of(room: Any, sender: str) -> str:
    return f"{sender}{room.room_id}" if is_direct(room, sender) else str(room.room_id)


class Rooms:
    def __init__(self, session: MatrixSession) -> None:
        self._session = session
        self._creating = asyncio.Lock()
        self._created: dict[str, str] = {}  # by person, until a sync shows it

    async def find(
        self, client: MatrixClient, address: Address, create: bool = True
    ) -> tuple[str, str]:
        """The room, and the thread in it if any."""
        await self._session.refresh(client)
        found = re.fullmatch(r"(@[^:]+:[^!]+)?(!.+)?", address.chat)
        person, room_id = found.groups("") if found else ("", "")
        room = client.rooms.get(room_id)
        if room and (not person or is_direct(room, person)):
            return room_id, address.thread
        if not person:
            raise UndeliverableError(f"lodger is not in the Matrix room {address.chat}.")
        if not create:
            raise RefusedError("That room is no longer a direct chat.")
        async with self._creating:
            return _direct_room(client, person) or await self._create(client, person), ""

    async def _create(self, client: MatrixClient, person: str) -> str:
        if person not in self._created:
            try:
                made = await client.room_create(
                    is_direct=True, invite=[person], initial_state=[ENCRYPTION]
                )
            except RefusedError as error:
                raise UndeliverableError(f"Can't open a chat with {person}. {error}") from None
            self._created[person] = made.room_id
        for _ in range(NEW_ROOM_CHECKS):
            await self._session.refresh(client)
            room = client.rooms.get(self._created[person])
            if room and room.encrypted and is_direct(room, person):
                return self._created.pop(person)
            await asyncio.sleep(CHECK_SECONDS)
        if self._created[person] in client.rooms:  # the invitation was turned down
            del self._created[person]
        raise TransportError(f"The new room with {person} is not ready.")


def _direct_room(client: MatrixClient, person: str) -> str:
    """Of several, one that they have joined, and then one that is encrypted."""
    rooms = [room for room in client.rooms.values() if is_direct(room, person)]
    rooms.sort(key=lambda room: (person in room.invited_users, not room.encrypted, room.room_id))
    return str(rooms[0].room_id) if rooms else ""
