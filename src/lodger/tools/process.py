"""Runs a program so that its output is bounded and nothing it starts outlives it."""

import asyncio
import os
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from lodger.core.text import storable

KEPT_BYTES = 256 * 1024  # of the output's start, and as much of its end
_CHUNK = 65536

# Only lodger holds the other end of standard input. When lodger dies, even by SIGKILL, the read
# returns and the watcher kills the process group.
_WATCHER = """exec 3<&0 </dev/null
( (read _ <&3; kill -s KILL 0) >/dev/null 2>&1 & )
exec "$@" 3<&-"""


@dataclass(frozen=True)
class Finished:
    output: str
    code: int | None  # None: it ran out of time


class OutputPipe:
    """A pipe that is always drained. It keeps the start and the end of what was written."""

    def __init__(self, kept: int = KEPT_BYTES) -> None:
        self._kept = kept
        self._head, self._tail = bytearray(), bytearray()
        self._dropped = 0

    def __enter__(self) -> Self:
        self._reader, self.writer = os.pipe()
        os.set_blocking(self._reader, False)
        asyncio.get_running_loop().add_reader(self._reader, self._read)
        return self

    def __exit__(self, *_: object) -> None:
        asyncio.get_running_loop().remove_reader(self._reader)
        for _chunk in range(16):  # a pipe holds at most this, and an escaped child may write on
            self._read()
        os.close(self._reader)
        os.close(self.writer)

    @property
    def text(self) -> str:
        gap = f"\n[{self._dropped} bytes left out]\n".encode() if self._dropped else b""
        return storable((self._head + gap + self._tail).decode("utf-8", "replace"))

    def _read(self) -> None:
        with suppress(BlockingIOError):
            chunk = os.read(self._reader, _CHUNK)
            space = self._kept - len(self._head)
            self._head += chunk[:space]
            self._tail += chunk[space:]
            excess = max(0, len(self._tail) - self._kept)
            self._dropped += excess
            del self._tail[:excess]


async def run_process(
    argv: Sequence[str], cwd: Path, env: Mapping[str, str], timeout: float, fds: Sequence[int] = ()
) -> Finished:
    watched, lifeline = os.pipe()
    try:
        with OutputPipe() as output:
            process = await asyncio.create_subprocess_exec(
                *("/bin/sh", "-c", _WATCHER, "sh", *argv),
                stdin=watched,
                stdout=output.writer,
                stderr=output.writer,
                cwd=cwd,
                env=env,
                pass_fds=fds,
                start_new_session=True,
            )
            code = await _wait(process, timeout)
        return Finished(output.text, code)
    finally:
        os.close(watched)
        os.close(lifeline)


async def _wait(process: asyncio.subprocess.Process, timeout: float) -> int | None:
    try:
        async with asyncio.timeout(timeout):
            return await process.wait()
    except TimeoutError:
        return None
    finally:
        for group in _groups_under(process.pid):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(group, signal.SIGKILL)
        await process.wait()


def _groups_under(leader: int) -> list[int]:
    """The leader's process group and, on Linux, those that its session or offspring started.

    Parents come first, so that no shell lives to react to its child's death.
    """
    family, groups, others = [], [leader], []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, ValueError):
            parent, group, session = map(int, stat.read_bytes().rpartition(b")")[2].split()[1:4])
            if session == leader:
                family.append((int(stat.parent.name), group))
            else:
                others.append((int(stat.parent.name), group, parent))
    for member, group in family:
        groups.append(group)
        family += [(pid, its_group) for pid, its_group, parent in others if parent == member]
    return [group for group in dict.fromkeys(groups) if group]  # 0 would be lodger's own
