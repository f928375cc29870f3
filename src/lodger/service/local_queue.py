"""The turn queue on SQLite: the table of turns is the queue, and a file lock shows who lives."""

import asyncio
import fcntl
import os
import secrets
from pathlib import Path

from lodger.core.ports import RunTurn
from lodger.core.turn import Turn
from lodger.file_locks import is_locked
from lodger.service.background import cancel_all, surviving
from lodger.service.claims import Claims
from lodger.store.store import Store

SWEEP_SECONDS = 1.0


class Presence:
    """A lock that this process holds until it ends, even by `kill -9`."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self.name = f"{os.getpid()}-{secrets.token_hex(4)}"
        self._handle = os.open(folder / self.name, os.O_CREAT | os.O_RDWR, 0o600)
        fcntl.flock(self._handle, fcntl.LOCK_EX)

    def is_alive(self, name: str) -> bool:
        path = self._folder / name
        if is_locked(path):
            return True
        path.unlink(missing_ok=True)
        return False

    def close(self) -> None:
        (self._folder / self.name).unlink(missing_ok=True)
        os.close(self._handle)


class LocalQueue:
    """A turn starts out as the accepting process's own."""

    def __init__(self, store: Store, folder: Path) -> None:
        self._store = store
        self._presence = Presence(folder)
        self._claims = Claims(store, self._presence)
        self._run: RunTurn | None = None
        self._draining: dict[str, asyncio.Task[None]] = {}

    def enqueue(self, turn: Turn) -> None:
        self._store.turns.claim(turn.id, self._presence.name)
        self._store.db.after_commit(lambda: self._wake(turn.session_id))

    async def work(self, run: RunTurn) -> None:
        self._run = run
        try:
            while True:
                with surviving("Looking for turns"):
                    for session_id in self._store.turns.busy_sessions():
                        self._wake(session_id)
                await asyncio.sleep(SWEEP_SECONDS)
        finally:
            self._run = None
            await cancel_all(self._draining.values())

    async def work_until(self, turn: Turn, run: RunTurn) -> None:
        await self._claims.see_through(turn, run)

    def is_attended(self, turn: Turn) -> bool:
        return self._claims.is_attended(turn)

    async def aclose(self) -> None:
        self._presence.close()

    def _wake(self, session_id: str) -> None:
        if self._run and session_id not in self._draining:
            self._draining[session_id] = asyncio.create_task(self._drain(session_id, self._run))

    async def _drain(self, session_id: str, run: RunTurn) -> None:
        try:
            with surviving("Running a turn (it will be tried again)"):
                while turn := self._claims.take_next(session_id):
                    await run(turn)
        finally:
            del self._draining[session_id]
