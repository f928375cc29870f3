"""Fetches the runtime's packages. A download that was interrupted goes on where it stopped."""

import hashlib
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import httpx2
from msgspec import Struct

from lodger.core.errors import LodgerError
from lodger.providers.local.progress import bar

ATTEMPTS = 4  # in a row that bring nothing
STALL_SECONDS = 120


class WantedFile(Struct, frozen=True):
    url: str
    path: Path
    size: int
    sha256: str = ""

    @property
    def part(self) -> Path:
        """Named by content, so that half of one version is never joined to half of another."""
        return self.path.with_name(f"{self.path.name}.{self.sha256[:16] or self.size}.part")

    @property
    def done(self) -> int:
        held = self.path if self.path.exists() else self.part
        return held.stat().st_size if held.exists() else 0


def fetch_all(label: str, files: Sequence[WantedFile]) -> None:
    total, before = sum(file.size for file in files), 0
    with (
        bar(label) as advance,
        httpx2.Client(follow_redirects=True, timeout=STALL_SECONDS) as client,
    ):

        def report(done: int) -> None:
            advance(before + done, total)

        for file in files:
            if not (file.path.exists() and file.done == file.size):
                _fetch(client, file, report)
            report(file.size)
            before += file.size


def _fetch(client: httpx2.Client, file: WantedFile, report: Callable[[int], None]) -> None:
    file.path.parent.mkdir(parents=True, exist_ok=True)
    file.path.unlink(missing_ok=True)
    file.part.touch()
    failures = furthest = 0
    while file.done < file.size:
        why = "it ended early"
        try:
            _append(client, file, report)
        except httpx2.HTTPStatusError as error:
            why = f"HTTP {error.response.status_code}"
        except httpx2.HTTPError as error:
            why = str(error) or type(error).__name__
        failures, furthest = (0, file.done) if file.done > furthest else (failures + 1, furthest)
        if failures == ATTEMPTS:
            raise LodgerError(
                f"The download of {file.path.name} stopped ({why}). "
                "Check the network and run the same command again; it resumes."
            )
        time.sleep(failures * 0.5)
    with file.part.open("rb") as part:
        intact = not file.sha256 or hashlib.file_digest(part, "sha256").hexdigest() == file.sha256
    if not intact or file.done != file.size:
        file.part.unlink()
        raise LodgerError(f"{file.path.name} arrived damaged. Run the same command again.")
    file.part.replace(file.path)


def _append(client: httpx2.Client, file: WantedFile, report: Callable[[int], None]) -> None:
    headers = {"Accept-Encoding": "identity"}
    if file.done:
        headers["Range"] = f"bytes={file.done}-"
    with client.stream("GET", file.url, headers=headers) as response:
        response.raise_for_status()
        with file.part.open("ab" if response.status_code == 206 else "wb") as part:
            for chunk in response.iter_bytes():
                part.write(chunk)
                report(part.tell())
