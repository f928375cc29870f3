"""Stays signed in as one device, and keeps the client's picture of the rooms up to date."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import NamedTuple

import peewee

from lodger.channels.chat.transport import RefusedError, SignInError, TransportError
from lodger.channels.matrix.client import MatrixClient
from lodger.channels.matrix.device import Device, Login
from lodger.channels.matrix.errors import SignedOutError
from lodger.config import Settings
from lodger.core.messages import Json

DEVICE_NAME = "lodger"
EVENTS_IN_A_SYNC = 20  # for each room; the rest are paged in


class Batch(NamedTuple):
    since: str  # empty for a client's first, which has each room's state and little of its talk
    body: Json


class MatrixSession:
    def __init__(self, settings: Settings, folder: Path) -> None:
        self._settings = settings
        self.device = Device(folder, f"{settings.matrix_url} {settings.matrix_user}")
        self.began = time.monotonic()
        self.listening = False  # then the listener's syncs keep the rooms up to date
        self._client: MatrixClient | None = None
        self._opening, self._syncing = asyncio.Lock(), asyncio.Lock()

    @asynccontextmanager
    async def client(self) -> AsyncIterator[MatrixClient]:
        """If its token turns out to be void, the next one signs in again."""
        async with self._opening:
            client = self._client = self._client or await self._open()
        try:
            yield client
        except SignedOutError as error:
            if client is self._client:
                if error.soft:
                    self.device.save(Login(client.device_id))
                else:
                    self.device.renew()
                await self._drop(client)
            raise
        except peewee.PeeweeException as error:
            await self._drop(client)  # what it holds in memory is ahead of the disk
            raise self._keys_failed(error) from None

    async def sync(self, client: MatrixClient, seconds: float) -> Batch:
        async with self._syncing:
            return await self._sync(client, seconds)

    async def refresh(self, client: MatrixClient) -> None:
        """Before sending: who is in a room decides who gets its keys."""
        if self.listening:
            return
        async with self._syncing:
            if not self.listening:
                await self._sync(client, 0)

    async def aclose(self) -> None:
        if self._client:
            await self._drop(self._client)
        self.device.release()

    async def _sync(self, client: MatrixClient, seconds: float) -> Batch:
        since = client.next_batch or ""
        nothing = {"not_types": ["*"]}
        timeline: Json = {"limit": EVENTS_IN_A_SYNC}
        if not since:
            # Synapse would answer a repeated request from its cache, with rooms as they were.
            timeline = {"limit": 1, "not_types": [f"lodger.{secrets.token_hex(8)}"]}
        room = {"timeline": timeline, "ephemeral": nothing, "account_data": nothing}
        wanted = {"room": room, "presence": nothing, "account_data": nothing}
        response = await client.sync(int(seconds * 1000) if since else 0, wanted)
        await client.tend_keys()
        return Batch(since, await response.transport_response.json())

    async def _open(self) -> MatrixClient:
        self.device.claim()
        login, settings = self.device.login(), self._settings
        folder = str(self.device.folder)
        client = MatrixClient(settings.matrix_url, settings.matrix_user, login.device_id, folder)
        try:
            if login.token:
                client.restore_login(login.user_id, login.device_id, login.token)
            else:
                await client.login(settings.matrix_password, DEVICE_NAME)
                self.device.save(Login(login.device_id, client.user_id, client.access_token))
        except BaseException as error:
            await client.close()
            if isinstance(error, RefusedError):
                fix = "Check LODGER_MATRIX_USER and LODGER_MATRIX_PASSWORD, or run `lodger setup`."
                raise SignInError(f"{error} {fix}") from None
            if isinstance(error, peewee.PeeweeException):
                raise self._keys_failed(error) from None
            raise
        return client

    async def _drop(self, client: MatrixClient) -> None:
        if client is self._client:
            self._client = None
        await client.close()

    def _keys_failed(self, error: Exception) -> TransportError:
        return TransportError(
            f"Can't use the Matrix keys: {error}. Check the disk. If the file is damaged, stop "
            f"lodger and delete {self.device.folder}; it then signs in as a new device."
        )
