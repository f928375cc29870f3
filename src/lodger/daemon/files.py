"""Where a home's server and supervisor leave their traces.

A record counts only while its lock is held, so a stale one never gets a stranger signalled.
"""

import fcntl
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TextIO

from lodger.file_locks import is_held, is_locked


@dataclass(frozen=True)
class Supervision:
    pid: int  # of the supervisor, and of the process group that it shares with the server
    words: list[str]  # lodger's arguments
    restarts: int


@dataclass(frozen=True)
class Listening:
    pid: int
    url: str


class RunFiles:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.run = home / "run"
        self.log = home / "logs" / "server.log"

    def publish(self, supervision: Supervision) -> TextIO:
        """The record is live for as long as any process keeps the returned file open."""
        draft = self.run / "supervisor.draft"
        file = draft.open("w")
        fcntl.flock(file, fcntl.LOCK_EX)
        json.dump(asdict(supervision), file)
        file.flush()
        os.replace(draft, self.run / "supervisor.json")
        return file

    def supervision(self) -> Supervision | None:
        try:
            with (self.run / "supervisor.json").open() as file:
                return Supervision(**json.load(file)) if is_held(file) else None
        except (FileNotFoundError, ValueError, TypeError):
            return None

    def server_is_alive(self) -> bool:
        return is_locked(self.run / "server.lock")

    def listening(self) -> Listening | None:
        """While a new server starts, this may still be its dead predecessor's."""
        try:
            record = json.loads((self.run / "server.json").read_bytes())
            found = Listening(int(record["pid"]), str(record["url"]))
            os.kill(found.pid, 0)
        except (OSError, ValueError, TypeError, KeyError, OverflowError):
            return None
        return found if found.pid > 0 and self.server_is_alive() else None
