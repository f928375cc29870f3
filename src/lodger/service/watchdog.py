"""Ends a process whose event loop has frozen, so that it is restarted and its turns go on."""

import asyncio
import faulthandler
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

FROZEN_SECONDS = 30
STDERR = 2


@contextmanager
def watchdog() -> Iterator[None]:
    """After a freeze or a crash, standard error shows where each thread was."""
    leaving = threading.Event()
    faulthandler.enable(STDERR)
    faulthandler.register(signal.SIGVTALRM, STDERR, chain=True)
    watcher = threading.Thread(target=_watch, args=(asyncio.get_running_loop(), leaving))
    watcher.start()
    try:
        yield
    finally:
        leaving.set()
        watcher.join()
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _watch(loop: asyncio.AbstractEventLoop, leaving: threading.Event) -> None:
    """It counts its own rounds and CPU time, not the clock: a suspended process is not frozen."""
    answered, silent = threading.Event(), 0
    while silent < FROZEN_SECONDS:
        # Code that never lets go of the GIL stops this thread too, and then the timer runs out.
        signal.setitimer(signal.ITIMER_VIRTUAL, FROZEN_SECONDS + 2 * (os.cpu_count() or 1))
        answered.clear()
        loop.call_soon_threadsafe(answered.set)
        if leaving.wait(1):
            return
        silent = 0 if answered.is_set() else silent + 1
    try:
        faulthandler.dump_traceback(STDERR)
        os.write(STDERR, f"lodger: frozen for {FROZEN_SECONDS} s, so it ends.\n".encode())
    finally:
        os._exit(1)
