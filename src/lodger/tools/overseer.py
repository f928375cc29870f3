"""Stops a sandbox that takes too much memory or too many processes.

The kernel's own limits don't serve. Control groups need privileges, root is exempt from
RLIMIT_NPROC, and the limits on memory count reservations, of which node and java make huge ones,
and count each process by itself. So a thread watches the sandbox's own /proc.
"""

import json
import os
import re
import signal
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from lodger.config import Settings

MIB = 2**20
USUAL_MEMORY = 1024 * MIB
_POLL_SECONDS = 0.02
_INODE_BYTES = 1024
_THREADS = re.compile(rb"^Threads:\s*(\d+)", re.MULTILINE)
_RESIDENT = re.compile(rb"^(?:RssAnon|RssShmem|VmSwap|VmPTE):\s*(\d+) kB", re.MULTILINE)
_OWN_SHARE = re.compile(rb"^(?:Pss_Anon|Pss_Shmem|SwapPss):\s*(\d+) kB", re.MULTILINE)


class Bounds(NamedTuple):
    memory: int  # bytes, for all processes and the files that lie in memory together
    processes: int  # threads count

    @classmethod
    def of(cls, settings: Settings) -> Self:
        machine = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        chosen = (settings.exec_memory or 0) * MIB
        return cls(chosen or min(USUAL_MEMORY, machine // 2), settings.exec_processes)

    @property
    def too_much_memory(self) -> str:
        return (
            f"it went over the sandbox's limit of {self.memory // MIB} MiB of memory, in which "
            "files in /tmp count. Do less at once, or ask the owner to raise LODGER_EXEC_MEMORY."
        )

    @property
    def too_many_processes(self) -> str:
        return (
            f"it went over the sandbox's limit of {self.processes} processes and threads. "
            "Do less at once, or ask the owner to raise LODGER_EXEC_PROCESSES."
        )


class Overseer:
    """Watches while it is entered. Pass `info` to bubblewrap's `--info-fd`."""

    def __init__(self, bounds: Bounds, in_memory: Sequence[Path]) -> None:
        self._bounds, self._in_memory, self._ended = bounds, in_memory, threading.Event()
        self.stopped_for = ""

    def __enter__(self) -> Self:
        self._heard, self.info = os.pipe()
        os.set_blocking(self._heard, False)
        threading.Thread(target=self._watch, name="overseer", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        os.close(self.info)

    def _watch(self) -> None:
        said, pause = b"", _POLL_SECONDS
        while not (self._ended.wait(pause) or self.stopped_for):
            began = time.thread_time()
            with suppress(BlockingIOError):
                said += os.read(self._heard, 4096)
            # Either fails while the sandbox is being built, and once it has ended.
            with suppress(ValueError, OSError):
                self._inspect(json.loads(said)["child-pid"])
            pause = max(_POLL_SECONDS, 2 * (time.thread_time() - began))
        os.close(self._heard)

    def _inspect(self, init: int) -> None:
        root = f"/proc/{init}/root"
        if os.stat(f"{root}/proc").st_dev == os.stat("/proc").st_dev:
            return  # still the machine's own
        if reason := self._excess(root):
            self.stopped_for = reason
            os.kill(init, signal.SIGKILL)  # the kernel ends the whole namespace with it

    def _excess(self, root: str) -> str:
        bounds = self._bounds
        folders = [f"{root}/proc/{name}" for name in os.listdir(f"{root}/proc") if name.isdigit()]
        if len(folders) > bounds.processes:
            return bounds.too_many_processes
        statuses = {folder: _read(f"{folder}/status") for folder in folders}
        if sum(_total(_THREADS, status) for status in statuses.values()) > bounds.processes:
            return bounds.too_many_processes
        files = sum(_in_files(f"{root}{folder}") for folder in self._in_memory)
        room = (bounds.memory - files) // 1024
        resident = {folder: _total(_RESIDENT, status) for folder, status in statuses.items()}
        if sum(resident.values()) <= room:
            return ""
        # That counted a page once for each fork that shares it. The exact figure is slower.
        exact = sum(_own_share(folder, rough) for folder, rough in resident.items())
        return bounds.too_much_memory if exact > room else ""


def _own_share(folder: str, rough: int) -> int:
    return _total(_OWN_SHARE, _read(f"{folder}/smaps_rollup")) or rough * os.path.exists(folder)


def _in_files(folder: str) -> int:
    found = os.statvfs(folder)
    content = (found.f_blocks - found.f_bfree) * found.f_frsize
    return content + (found.f_files - found.f_ffree) * _INODE_BYTES


def _total(figures: re.Pattern[bytes], text: bytes) -> int:
    return sum(map(int, figures.findall(text)))


def _read(path: str) -> bytes:
    """Nothing, if the process has ended or may not be read."""
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""
