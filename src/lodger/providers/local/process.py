"""A server that outlives the command that started it.

The server inherits a locked file. While the lock is held its process group is alive, so a stale
record never makes lodger signal, or talk to, a stranger that got the same number.
"""

import fcntl
import os
import secrets
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from lodger.config import PREFIX
from lodger.core.errors import LodgerError, UsageError
from lodger.core.secrets import is_secret
from lodger.file_locks import is_locked, try_lock

START_SECONDS = 60
STOP_SECONDS = 10
MAX_LOG_BYTES = 5 * 2**20
_FATAL: Mapping[int, str] = {  # these leave nothing in its log
    signal.SIGILL: "It used an instruction that this machine doesn't run. Install a build for "
    "this processor; in a virtual machine, try one without AMX.",
    signal.SIGKILL: "It was killed, most likely for lack of memory. Choose a smaller model, or "
    "lower LODGER_NUM_CTX.",
}


class RunningServer(Struct, frozen=True):
    pid: int
    port: int
    key: str = ""  # for a server that can ask for one

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


ServerCommand = Callable[[int, str], tuple[list[str], dict[str, str]]]  # from a port and a key


class Process:
    def __init__(self, folder: Path, patience: float = START_SECONDS) -> None:
        self._patience = patience
        self.folder = folder
        self.log = folder / "server.log"
        self._record = folder / "server.json"
        self._alive = folder / "server.lock"
        self._child: subprocess.Popen[bytes] | None = None

    def running(self) -> RunningServer | None:
        with suppress(OSError, msgspec.DecodeError):
            if self._is_alive():
                return msgspec.json.decode(self._record.read_bytes(), type=RunningServer)
        return None

    def start(self, launch: ServerCommand) -> RunningServer:
        """Returns once it listens."""
        with locked(self.folder, "start"):
            server = self.running()
            if not (server and _listens(server.port)):
                self._end()  # a runner that its server left behind
                server = self._spawn(launch)
        return server

    def stop(self) -> bool:
        if not self._is_alive():
            return False
        with locked(self.folder, "start"):
            return self._end()

    def cause(self, hint: str = "") -> str:
        """Why a start failed, or where to look. Ask before stopping it, which may kill it."""
        if self._child:
            with suppress(subprocess.TimeoutExpired):
                if fatal := _FATAL.get(-self._child.wait(timeout=1)):
                    return fatal
        return f"See {self.log} for the cause{hint}."

    def trim_log(self) -> None:
        with suppress(OSError):
            if self.log.stat().st_size > MAX_LOG_BYTES:
                os.truncate(self.log, 0)

    def _is_alive(self) -> bool:
        with suppress(OSError):
            return is_locked(self._alive)
        return False

    def _spawn(self, launch: ServerCommand) -> RunningServer:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port, key = probe.getsockname()[1], secrets.token_hex(16)
        command, env = launch(port, key)
        for stale in (self._record, self._alive, self.log):
            stale.unlink(missing_ok=True)
        try:
            with self._alive.open("w") as alive, self.log.open("ab") as log:
                fcntl.flock(alive, fcntl.LOCK_EX)
                process = subprocess.Popen(
                    command,
                    cwd=self.folder,
                    env=env,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    pass_fds=[alive.fileno()],
                    start_new_session=True,
                )
            server = RunningServer(process.pid, port, key)
            self._record.touch(0o600)
            self._record.write_bytes(msgspec.json.encode(server))
        except OSError as error:
            raise LodgerError(f"Can't run {command[0]}: {error.strerror}. Reinstall it.") from None
        self._child = process
        threading.Thread(target=process.wait, daemon=True).start()  # leaves no zombie
        wait_until(lambda: process.returncode is not None or _listens(port), self._patience)
        if process.returncode is not None or not _listens(port):
            cause = self.cause()
            self._end()
            raise LodgerError(f"{command[0]} did not start. {cause}")
        return server

    def _end(self) -> bool:
        server = self.running()
        if server is None:
            return False
        for how in (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(server.pid, how)
            if wait_until(lambda: not self._is_alive(), STOP_SECONDS):
                break
        self._record.unlink(missing_ok=True)
        return True


@contextmanager
def locked(folder: Path, job: str, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """One process at a time does `job`, whichever home it has."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (folder / f"{job}.lock").open("w")
    except OSError as error:
        raise UsageError(
            f"Can't use {folder}: {error.strerror}. "
            "Set XDG_CACHE_HOME to a folder that you can write."
        ) from None
    with lock:
        if not try_lock(lock):
            on_wait()
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def without_secrets(env: Mapping[str, str]) -> dict[str, str]:
    """The owner's tuning stays, but not the keys."""
    return {
        name: value
        for name, value in env.items()
        if not (is_secret(name) or name.startswith(PREFIX))
    }


def wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return met


def _listens(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=2):
        return True
    return False
