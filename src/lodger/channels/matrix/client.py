"""matrix-nio's client, made to raise when a request fails and to keep its keys through a crash."""

import asyncio
import logging
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlencode

import aiohttp
import nio
from nio.store import SqliteStore

from lodger.channels.chat.transport import RefusedError, TransportError
from lodger.channels.matrix.errors import NOT_MATRIX, network, refusal
from lodger.core.messages import Json

REQUEST_SECONDS = 60
TRANSFER_SECONDS = 600

log = logging.getLogger("lodger")
# Its warnings quote whole events, decrypted, with the keys of their files.
logging.getLogger("nio").propagate = False
logging.getLogger("nio").addHandler(logging.NullHandler())


class MatrixClient(nio.AsyncClient):  # type: ignore[misc]
    def __init__(self, url: str, user: str, device_id: str, folder: str) -> None:
        config = nio.AsyncClientConfig(
            store=SqliteStore, store_name=f"{device_id}.db", max_timeouts=0, max_limit_exceeded=0
        )
        super().__init__(url, user, device_id, folder, config)
        self._encrypting = asyncio.Lock()

    async def send(
        self,
        method: str,
        path: str,
        data: Any = None,
        headers: dict[str, str] | None = None,
        trace_context: Any = None,
        timeout: float | None = None,
    ) -> aiohttp.ClientResponse:
        """Every request passes here."""
        if "/keys/upload" in path:
            self.olm.save_account()  # else a crash could publish keys whose secret halves are lost
        seconds = timeout or (TRANSFER_SECONDS if "/media/" in path else REQUEST_SECONDS)
        with network():
            response: aiohttp.ClientResponse = await super().send(
                method, path, data, headers, trace_context, seconds
            )
            if not response.ok:
                raise await refusal(response)
        return response

    async def create_matrix_response(self, *args: Any, **kwargs: Any) -> Any:
        with network():
            response = await super().create_matrix_response(*args, **kwargs)
        if isinstance(response, nio.ErrorResponse):
            raise TransportError(NOT_MATRIX)
        return response

    async def receive_response(self, response: Any) -> None:
        if not isinstance(response, nio.SyncResponse):
            await super().receive_response(response)
            return
        # A room key can be decrypted only once, so it is saved together with that step.
        with self.store.database.atomic():
            await super().receive_response(response)
        if response.device_key_count.signed_curve25519 == 0:  # nio takes that for "unknown"
            self.olm.uploaded_key_count = 0
        for room_id in response.rooms.leave:
            self.rooms.pop(room_id, None)
            self.invited_rooms.pop(room_id, None)

    def _handle_decrypt_to_device(self, event: Any) -> Any:
        """Anyone can send one of these, and one that raised would come again for ever."""
        try:
            return super()._handle_decrypt_to_device(event)
        except Exception as error:
            log.warning("Ignored a Matrix key that can't be read (%s).", type(error).__name__)
            return None

    def _handle_timeline_event(self, event: Any, *where: Any) -> Any:
        """Messages are left for `decrypted`, which also serves those whose keys come late."""
        if isinstance(event, nio.MegolmEvent):
            return None
        return super()._handle_timeline_event(event, *where)

    def decrypted(self, room_id: str, event: Json) -> Json | None:
        """None if it can't be, at least for now."""
        if event.get("type") != "m.room.encrypted":
            return event
        with suppress(Exception):  # bad ciphertext raises many kinds
            clear = self.decrypt_event(nio.Event.parse_event({**event, "room_id": room_id}))
            return dict(clear.source)
        return None

    async def get(self, *path: str, **query: str | int) -> aiohttp.ClientResponse:
        """For what nio would read whole, or would change as it parses."""
        place = "/".join(quote(part, safe="") for part in path)
        headers = {"Authorization": f"Bearer {self.access_token}"}
        return await self.send("GET", f"/_matrix/client/{place}?{urlencode(query)}", None, headers)

    async def get_json(self, *path: str, **query: str | int) -> Json:
        response = await self.get(*path, **query)
        with network():
            answer = await self.parse_body(response)
        if not (answer and isinstance(answer, dict)):
            raise TransportError(NOT_MATRIX)
        return answer

    async def tend_keys(self) -> None:
        async with self._encrypting:
            if self.should_upload_keys:
                await self._upload_keys()
            if self.should_query_keys:
                await self.keys_query()
            if self.should_claim_keys:
                await self.keys_claim(self.get_users_for_key_claiming())
            for message in list(self.outgoing_to_device_messages):
                await self.to_device(message)

    async def _upload_keys(self) -> None:
        try:
            await self.keys_upload()
        except RefusedError:
            if not self.olm.account.shared:
                raise
            # The file is an older copy, and the server has other keys under these numbers.
            self.olm.mark_keys_as_published()

    async def post(self, room_id: str, kind: str, content: Json, transaction: str) -> str:
        """Send an event, encrypted if its room is, and return its id."""
        async with self._encrypting:
            if self.rooms[room_id].encrypted:
                await self._share_room_key(room_id)
                if kind != "m.reaction":  # as in other clients: the server counts them
                    kind, content = self.encrypt(room_id, kind, content)
        method, path, data = nio.Api.room_send("", room_id, kind, content, transaction)
        sent = await self._send(nio.RoomSendResponse, method, path, data, (room_id,))
        return str(sent.event_id)

    async def _share_room_key(self, room_id: str) -> None:
        """nio goes on when a key did not get out, and nobody could read what follows."""
        room = self.rooms[room_id]
        if not room.members_synced:
            await self.joined_members(room_id)
        if self.should_query_keys:
            await self.keys_query()
        if not self.olm.should_share_group_session(room_id):
            return
        try:
            shared = await self.share_group_session(room_id, ignore_unverified_devices=True)
        except BaseException:
            self.sharing_session.pop(room_id, None)
            self.olm.outbound_group_sessions.pop(room_id, None)
            raise
        reachable = {
            (user, device.id)
            for user in room.users
            for device in self.device_store.active_user_devices(user)
            if self.olm.session_store.get(device.curve25519)
        }
        if reachable - shared.users_shared_with:
            self.olm.outbound_group_sessions.pop(room_id, None)
            raise TransportError("The room's key did not reach all of its members.")

    async def close(self) -> None:
        await super().close()
        if self.store:
            self.store.database.close()
