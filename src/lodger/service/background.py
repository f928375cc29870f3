"""Pieces that every background loop needs."""

import asyncio
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from lodger.core.errors import LodgerError

log = logging.getLogger("lodger")


class Bell:
    """Wakes a loop at once for work from this process. Other processes' work is polled for."""

    def __init__(self) -> None:
        self._rung = asyncio.Event()

    def ring(self) -> None:
        self._rung.set()

    async def wait(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._rung.wait()
        self._rung.clear()


@contextmanager
def surviving(task: str) -> Iterator[None]:
    """Log a failure and let the loop go round again: no loop may die silently."""
    try:
        yield
    except LodgerError as error:
        log.error("%s: %s", task, error)
    except Exception:
        log.exception("%s failed", task)


async def cancel_all(tasks: Iterable[asyncio.Task[Any]]) -> None:
    doomed = list(tasks)
    for task in doomed:
        task.cancel()
    await asyncio.gather(*doomed, return_exceptions=True)
