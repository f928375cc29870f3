"""`supervisor HOME WORDS...` runs `lodger WORDS...`, keeps its log and restarts it after a crash.

It uses the standard library alone, since it stays in memory beside the server.
"""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import IO

from lodger.daemon.files import RunFiles, Supervision
from lodger.file_locks import try_lock

MAX_LOG_BYTES = 5 * 2**20
OLD_LOGS = 3
MAX_LINE_BYTES = 65536
FIRST_WAIT, LONGEST_WAIT = 1, 60
STABLE_SECONDS = 60  # a server that ran this long starts the back-off afresh
SETTINGS_ERROR = 2
PYTHON = [sys.executable, "-P", "-m"]  # -P: no module is taken from the current folder
MARK = "supervisor:"


def open_log(path: Path, max_bytes: int = MAX_LOG_BYTES) -> logging.Logger:
    path.parent.mkdir(mode=0o700, exist_ok=True)
    log = logging.Logger("server")
    log.addHandler(RotatingFileHandler(path, "a", max_bytes, OLD_LOGS, "utf-8"))
    return log


class Supervisor:
    def __init__(self, files: RunFiles, words: list[str]) -> None:
        self._files, self._words = files, words
        self._log = open_log(files.log)
        self._stopping = False
        self._child: subprocess.Popen[bytes] | None = None

    def run(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, self._stop)
        restarts, wait = 0, FIRST_WAIT
        while not self._stopping:
            with self._files.publish(Supervision(os.getpid(), self._words, restarts)) as record:
                began = time.monotonic()
                code = self._serve(record)
                if self._stopping or code == 0:
                    return
                if code == SETTINGS_ERROR:
                    self._remark("the settings are wrong, so a restart would not help")
                    return
                wait = FIRST_WAIT if time.monotonic() - began > STABLE_SECONDS else wait
                how = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
                self._remark(f"the server {how}; restarting in {wait} s")
                self._pause(wait)
            restarts, wait = restarts + 1, min(wait * 2, LONGEST_WAIT)

    def _serve(self, record: IO[str]) -> int:
        """The server holds the record too, so `stop` finds it even if this process is killed."""
        self._child = child = subprocess.Popen(
            [*PYTHON, "lodger", *self._words],
            env=os.environ | {"LODGER_HOME": str(self._files.home)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,  # only the sign-in link goes there, and it is a secret
            stderr=subprocess.PIPE,
            pass_fds=[record.fileno()],
        )
        if self._stopping:
            child.terminate()
        copier = threading.Thread(target=self._copy, args=(child.stderr,), daemon=True)
        copier.start()
        code = child.wait()
        copier.join(1)  # a program that the server left behind may keep the pipe open
        return code

    def _copy(self, pipe: IO[bytes]) -> None:
        with pipe:
            while line := pipe.readline(MAX_LINE_BYTES):
                self._log.info(line.decode(errors="replace").rstrip("\n"))

    def _pause(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not self._stopping and time.monotonic() < deadline:
            time.sleep(0.1)

    def _remark(self, text: str) -> None:
        self._log.info("%s %s %s", time.strftime("%Y-%m-%d %H:%M:%S"), MARK, text)

    def _stop(self, *_: object) -> None:
        self._stopping = True
        if self._child:
            self._child.terminate()


def main(home: str, *words: str) -> None:
    files = RunFiles(Path(home))
    files.run.mkdir(exist_ok=True)
    if workspace := os.environ.get("LODGER_WORKSPACE", "").strip():
        os.environ["LODGER_WORKSPACE"] = os.path.abspath(os.path.expanduser(workspace))
    os.chdir(home)  # the folder that it was started from may be deleted or unmounted
    with suppress(PermissionError):  # it leads a group already
        os.setsid()
    with (files.run / "supervisor.lock").open("a") as lock:
        if try_lock(lock):
            Supervisor(files, list(words)).run()


if __name__ == "__main__":
    main(*sys.argv[1:])
