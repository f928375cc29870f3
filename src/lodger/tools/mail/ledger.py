"""What a turn has sent, kept on disk, so that not even a reworded call sends it again."""

import time
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from lodger.core.text import digest
from lodger.core.turn import Turn
from lodger.safe_files import write_atomically
from lodger.tools.mail.composing import OutgoingMail

KEPT_SECONDS = 30 * 86_400


class SentMail(Struct, frozen=True):
    recipients: tuple[str, ...]
    subject: str  # digests: the mail itself is kept only in the conversation
    text: str
    is_sure: bool


class Ledger:
    def __init__(self, home: Path, turn: Turn) -> None:
        self.key = folded_digest(f"{turn.session_id} {turn.id} {turn.accepted}")
        self._path = home / "mailed" / f"{self.key}.json"
        try:
            self._earlier = msgspec.json.decode(self._path.read_bytes(), type=list[SentMail])
        except FileNotFoundError:
            self._earlier = []

    def objection(self, mail: OutgoingMail) -> str:
        """Why this mail must not go, if it repeats one."""
        new = _entry(mail, False)
        for old in self._earlier:
            if shared := ", ".join(self._shared(old, mail)):
                if not old.is_sure:
                    return f"Not sent again: a mail to {shared} may have gone already."
                if old.subject == new.subject or old.text == new.text:
                    return f"Not sent again: that mail has already gone to {shared}."
        return ""

    def has_written_to(self, mail: OutgoingMail) -> bool:
        return any(self._shared(old, mail) for old in self._earlier)

    def note(self, mail: OutgoingMail, is_sure: bool) -> None:
        self._save([*self._earlier, _entry(mail, is_sure)])
        with suppress(OSError):
            for path in self._path.parent.iterdir():
                if path.stat().st_mtime < time.time() - KEPT_SECONDS:
                    path.unlink()

    def take_back(self) -> None:
        self._save(self._earlier)

    def _shared(self, old: SentMail, mail: OutgoingMail) -> list[str]:
        return [each for each in mail.recipients if folded_digest(each) in old.recipients]

    def _save(self, entries: list[SentMail]) -> None:
        write_atomically(self._path, msgspec.json.encode(entries))


def folded_digest(text: str) -> str:
    return digest(" ".join(text.casefold().split()), 24)


def _entry(mail: OutgoingMail, is_sure: bool) -> SentMail:
    recipients = tuple(map(folded_digest, mail.recipients))
    return SentMail(recipients, folded_digest(mail.subject), folded_digest(mail.text), is_sure)
