"""Starts, stops and questions the server of a home."""

import fcntl
import json
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

from lodger.config import load_settings
from lodger.core.errors import LodgerError, UsageError
from lodger.core.messages import Json
from lodger.daemon.files import RunFiles
from lodger.daemon.supervisor import MARK, PYTHON
from lodger.store.half_restored import unfinished_restore

START_SECONDS = 120
STOP_SECONDS = 20
ANSWER_SECONDS = 10
LOG_TAIL_BYTES = 8192


def request(files: RunFiles, method: str, path: str, token: str = "") -> Json:
    """Straight to the server: no proxy and no redirect gets to see the token."""
    server = files.listening()
    if server is None:
        raise LodgerError("The server is not listening yet.")
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    try:
        with closing(HTTPConnection(urlsplit(server.url).netloc, timeout=ANSWER_SECONDS)) as link:
            link.request(method, path, headers=headers)
            reply = link.getresponse()
            if reply.status == 401:
                raise LodgerError("The server has another LODGER_TOKEN. Run `lodger restart`.")
            if reply.status >= 300:
                raise LodgerError(f"The server answered {reply.status}. See {files.log}.")
            return dict(json.load(reply))
    except (OSError, HTTPException, ValueError, TypeError) as error:
        raise LodgerError(f"The server does not answer ({error}). Try `lodger restart`.") from None


def start(files: RunFiles, words: list[str]) -> bool:
    """Returns once the server is healthy. False if it was running already."""
    with _exclusively(files):
        if files.supervision() or files.server_is_alive():
            if not _wait_until(lambda: _is_healthy(files), ANSWER_SECONDS):
                raise LodgerError(f"A server is running but is not ready. See {files.log}.")
            return False
        (files.run / "server.json").unlink(missing_ok=True)
        supervisor = subprocess.Popen(
            [*PYTHON, "lodger.daemon.supervisor", str(files.home), *words],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

        def has_failed() -> bool:
            supervision = files.supervision()
            return supervisor.poll() is not None or bool(supervision and supervision.restarts)

        _wait_until(lambda: has_failed() or _is_healthy(files), START_SECONDS)
        if _is_healthy(files):
            return True
        if not has_failed():
            raise LodgerError(
                f"The server is still starting. Watch `lodger status` and {files.log}."
            )
        settings_are_wrong, cause = supervisor.poll() == 0, _cause(_tail(files))
        _end_supervised(files)
        supervisor.wait()
        kind = UsageError if settings_are_wrong else LodgerError
        raise kind(f"The server did not start: {cause} (The log is {files.log}.)")


def stop(files: RunFiles) -> bool:
    """False if nothing was running. Unfinished turns go on at the next start."""
    return _end_supervised(files) or _end_unsupervised(files)


def _end_supervised(files: RunFiles) -> bool:
    supervision = files.supervision()
    if supervision is None:
        return False
    # A group's id is not given to another process while the group has a member.
    _end(lambda how: os.killpg(supervision.pid, how), lambda: files.supervision() is None)
    return True


def _end_unsupervised(files: RunFiles) -> bool:
    """A `lodger serve` in a terminal, or under systemd."""
    _wait_until(lambda: bool(files.listening()) or not files.server_is_alive(), ANSWER_SECONDS)
    if not files.server_is_alive():
        return False
    server = files.listening() if _is_healthy(files) else None
    if server is None:
        raise LodgerError("A `lodger serve` runs here and does not answer. End it where it runs.")
    _end(lambda how: os.kill(server.pid, how), lambda: files.listening() != server)
    _wait_until(lambda: not files.server_is_alive(), STOP_SECONDS)
    return True


def _end(send: Callable[[int], None], is_gone: Callable[[], bool]) -> None:
    for how in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError):
            send(how)
        if _wait_until(is_gone, STOP_SECONDS):
            return
    raise LodgerError("The server can't be ended. Its disk may hang; check the system's log.")


def report(files: RunFiles) -> Json:
    """`GET /api/status`, and what only an outsider can tell."""
    supervision, server = files.supervision(), files.listening()
    found: Json = {
        "running": False,
        "state": "starting" if supervision or files.server_is_alive() else "stopped",
        "supervised": supervision is not None,
        "restarts": supervision.restarts if supervision else 0,
        "log": str(files.log) if files.log.exists() else None,
    }
    if server:
        found |= {"running": True, "state": "running", "pid": server.pid, "url": server.url}
        try:
            found |= request(files, "GET", "/api/status", load_settings().token)
        except LodgerError as error:
            found |= {"state": "unknown", "problems": [str(error)]}
    elif (lines := _tail(files)) and MARK in lines[-1]:
        found["problems"] = [f"Last failure: {_cause(lines)}"]
    if problem := unfinished_restore(files.home):
        found["problems"] = [problem]
    return found


def _is_healthy(files: RunFiles) -> bool:
    with suppress(LodgerError):
        request(files, "GET", "/health")
        return True
    return False


def _tail(files: RunFiles) -> list[str]:
    with suppress(OSError), files.log.open("rb") as log:
        log.seek(max(0, files.log.stat().st_size - LOG_TAIL_BYTES))
        return log.read().decode(errors="replace").splitlines()
    return []


def _cause(lines: list[str]) -> str:
    """The server's last words, or else how it died."""
    if not lines:
        return "it left no log. Run `lodger serve` to see why."
    *before, last = lines
    if MARK not in last:
        return last.removeprefix("lodger: ")
    if not before or MARK in before[-1] or "killed by signal" in last:
        return last.partition(MARK)[2].partition(";")[0].strip() + "."
    return before[-1].removeprefix("lodger: ")


@contextmanager
def _exclusively(files: RunFiles) -> Iterator[None]:
    files.run.mkdir(exist_ok=True)
    with (files.run / "start.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return met
