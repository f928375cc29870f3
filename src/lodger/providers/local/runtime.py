"""The managed Ollama server: where it lives, and how it starts and stops.

The server inherits a locked file. While the lock is held its process group is alive, so a stale
record never makes lodger signal, or talk to, a stranger that got the same number.
"""

import fcntl
import json
import os
import shutil
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from lodger.config import PREFIX, SECRET_NAME, cache_folder
from lodger.core.errors import LodgerError, UsageError

START_SECONDS = 60
STOP_SECONDS = 10
MAX_LOG_BYTES = 5 * 2**20
MAC_APP = "/Applications/Ollama.app/Contents/Resources"


class Runtime:
    def __init__(self, env: Mapping[str, str] = os.environ) -> None:
        self._env = env
        self.folder = cache_folder(env)
        self.prefix = self.folder / "ollama"
        self.installed_mark = self.prefix / ".complete"
        self.models = self.folder / "models"
        self.log = self.folder / "server.log"
        self._record = self.folder / "server.json"
        self._alive = self.folder / "server.lock"
        self._default = self.models / "default"

    def binary(self) -> Path | None:
        """The owner's own Ollama comes first, since it may use a GPU."""
        if own := shutil.which("ollama", path=f"{self._env.get('PATH', os.defpath)}:{MAC_APP}"):
            return Path(own)
        ours = self.prefix / "bin" / "ollama"
        return ours if self.installed_mark.exists() and ours.exists() else None

    def default_model(self) -> str:
        """What a bare `local` came to mean on this machine; empty before the first download."""
        return self._default.read_text().strip() if self._default.exists() else ""

    def set_default_model(self, tag: str) -> None:
        self._default.write_text(tag)

    def url(self) -> str | None:
        """Where the server listens, if it is alive."""
        server = self._server()
        return f"http://127.0.0.1:{server['port']}" if server else None

    def start(self) -> str:
        """The server's URL, once it answers. It outlives this process."""
        with self.locked("start"):
            server = self._server()
            if not (server and _listens(server["port"])):
                self._end()  # a runner that its server left behind
                server = self._spawn()
        return f"http://127.0.0.1:{server['port']}"

    def stop(self) -> bool:
        if not self._is_alive():
            return False
        with self.locked("start"):
            return self._end()

    def trim_log(self) -> None:
        with suppress(OSError):
            if self.log.stat().st_size > MAX_LOG_BYTES:
                os.truncate(self.log, 0)

    def environment(self, address: str) -> dict[str, str]:
        """The owner's tuning stays; his keys, and anything that would open the server up, don't."""
        kept = {
            name: value
            for name, value in self._env.items()
            if not (SECRET_NAME.search(name) or name.startswith(PREFIX) or name == "OLLAMA_ORIGINS")
        }
        return kept | {
            "HOME": str(self.folder),
            "OLLAMA_HOST": address,
            "OLLAMA_MODELS": str(self.models),
            "OLLAMA_NO_CLOUD": "1",
            "OLLAMA_NOPRUNE": "1",  # a restart would delete half-finished downloads
        }

    @contextmanager
    def locked(self, job: str, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
        """One process at a time does `job`, whichever home it has."""
        try:
            self.models.mkdir(parents=True, exist_ok=True)
            lock = (self.folder / f"{job}.lock").open("w")
        except OSError as error:
            raise UsageError(
                f"Can't use {self.folder}: {error.strerror}. "
                "Set XDG_CACHE_HOME to a folder that you can write."
            ) from None
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                on_wait()
                fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def _is_alive(self) -> bool:
        try:
            with self._alive.open() as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def _server(self) -> dict[str, int] | None:
        with suppress(OSError, ValueError):
            return dict(json.loads(self._record.read_text())) if self._is_alive() else None
        return None

    def _spawn(self) -> dict[str, int]:
        binary = self.binary()
        if binary is None:
            raise LodgerError("The local runtime is not installed. Run `lodger setup`.")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self._record.unlink(missing_ok=True)
        self._alive.unlink(missing_ok=True)
        self.log.unlink(missing_ok=True)
        try:
            with self._alive.open("w") as alive, self.log.open("ab") as log:
                fcntl.flock(alive, fcntl.LOCK_EX)
                process = subprocess.Popen(
                    [binary, "serve"],
                    cwd=self.folder,
                    env=self.environment(f"127.0.0.1:{port}"),
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    pass_fds=[alive.fileno()],
                    start_new_session=True,
                )
            server = {"pid": process.pid, "port": port}
            self._record.write_text(json.dumps(server))
        except OSError as error:
            raise LodgerError(f"Can't run {binary}: {error.strerror}. Reinstall it.") from None
        threading.Thread(target=process.wait, daemon=True).start()  # leaves no zombie
        _wait_until(lambda: process.returncode is not None or _listens(port), START_SECONDS)
        if process.returncode is not None or not _listens(port):
            self._end()
            raise LodgerError(f"{binary} did not start. See {self.log} for the cause.")
        return server

    def _end(self) -> bool:
        server = self._server()
        if server is None:
            return False
        for how in (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(server["pid"], how)
            if _wait_until(lambda: not self._is_alive(), STOP_SECONDS):
                break
        self._record.unlink(missing_ok=True)
        return True


def _listens(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=2):
        return True
    return False


def _wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return met
