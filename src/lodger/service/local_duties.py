"""Duties on one machine: each is a file lock, which a dying process gives up by itself."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path

from lodger.file_locks import is_locked, try_lock

RETRY_SECONDS = 0.5


class LocalDuties:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    async def perform(self, name: str, work: Callable[[], Awaitable[None]]) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        with (self._folder / f"{name}.lock").open("a") as file:
            while not try_lock(file):
                await asyncio.sleep(RETRY_SECONDS)
            await work()

    def is_performed(self, name: str) -> bool:
        return is_locked(self._folder / f"{name}.lock")
