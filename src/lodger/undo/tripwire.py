"""Knows, through inotify, that nothing has stirred in some folders. That spares a second look."""

import ctypes
import os
import threading

# IN_MODIFY, IN_ATTRIB, IN_CLOSE_WRITE, and every kind of move, creation and deletion.
_ANY_CHANGE = 0xFCE
_libc = ctypes.CDLL(None)


class Tripwire:
    """Where inotify is missing or has run out of watches, it counts as tripped."""

    def __init__(self) -> None:
        start = getattr(_libc, "inotify_init1", None)
        self._events: int = start(os.O_NONBLOCK | os.O_CLOEXEC) if start else -1

    def watch(self, folder: int) -> None:
        path = b"/proc/self/fd/%d" % folder
        if self._events >= 0 and _libc.inotify_add_watch(self._events, path, _ANY_CHANGE) < 0:
            self.close()

    def is_tripped(self) -> bool:
        try:
            if self._events >= 0:
                os.read(self._events, 4096)
        except BlockingIOError:
            return False
        return True

    def close(self) -> None:
        events, self._events = self._events, -1
        if events >= 0:  # the kernel takes some milliseconds over it
            threading.Thread(target=os.close, args=(events,), daemon=True).start()
