"""Runs blocking work so that neither a stop nor the process's exit has to wait for it."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing
from typing import TypeVar

from lodger.store.store import Store

T = TypeVar("T")


async def in_background(work: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, whose pool would be joined at exit."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


async def beside_store(store: Store, work: Callable[[], T]) -> T:
    """For work that uses the store, whose connection for that thread must not outlive it."""

    def run() -> T:
        with closing(store):
            return work()

    return await in_background(run)
