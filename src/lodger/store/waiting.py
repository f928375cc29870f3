"""Lets a synchronous call wait while the event loop goes on.

In a server or a worker every task runs in a greenlet, which can be set aside at any depth of
calls. Anywhere else (a terminal command, a thread, a loop's callback) waiting simply blocks.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine, Generator
from typing import Any, TypeVar, cast

from lodger.store.faults import PassingError

T = TypeVar("T")
RETRY_SECONDS = 0.5

log = logging.getLogger("lodger")


def let_tasks_wait() -> None:
    """For every task that the running loop starts from now on."""
    asyncio.get_running_loop().set_task_factory(_task_in_greenlet)


def can_wait() -> bool:
    try:
        if asyncio.get_running_loop().get_task_factory() is not _task_in_greenlet:
            return False
    except RuntimeError:
        return False
    import greenback

    return greenback.has_portal()


def wait_for(awaitable: Awaitable[T]) -> T:
    """Only if `can_wait`. A cancellation is put off until the caller's next `await`.

    So synchronous code still runs to its end, as its authors expect.
    """
    import greenback

    future, task = asyncio.ensure_future(awaitable), asyncio.current_task()
    cancelled = False
    while not future.done():
        try:
            greenback.await_(asyncio.wait([future]))
        except asyncio.CancelledError:
            cancelled = True
    if cancelled and task:
        task.get_loop().call_soon(_cancel_again, task)
    return future.result()


def pause(seconds: float) -> None:
    if can_wait():
        wait_for(asyncio.sleep(seconds))
    else:
        time.sleep(seconds)


def until_saved(write: Callable[[], T], tell: Callable[[str], None] | None = None) -> T:
    """For what follows a call: a server waits out a full disk or a lock, or the result is lost."""
    told = False
    while True:
        try:
            return write()
        except PassingError as error:
            if not can_wait() or is_cancelling():
                raise
            if not told:
                log.error("A turn waits to be saved: %s", error)
                if tell:
                    tell(str(error))
            told = True
        pause(RETRY_SECONDS)


def is_cancelling() -> bool:
    task = asyncio.current_task()
    return bool(task and task.cancelling())


def _cancel_again(task: asyncio.Task[Any]) -> None:
    if task.cancelling():  # not if it was a time-out's, whose block has ended since
        task.uncancel()
        task.cancel()


def _task_in_greenlet(
    loop: asyncio.AbstractEventLoop,
    work: Coroutine[Any, Any, T] | Generator[Any, None, T],
    /,
    **options: Any,
) -> asyncio.Task[T]:
    import greenback

    coroutine = cast(Coroutine[Any, Any, T], work)
    task = asyncio.Task(greenback.with_portal_run(lambda: coroutine), loop=loop, **options)
    task.add_done_callback(lambda _: work.close())  # it may be cancelled before it begins
    return task
