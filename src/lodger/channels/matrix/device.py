"""This home's Matrix device: a private folder with its token and its encryption keys."""

import fcntl
import os
import secrets
from pathlib import Path

import msgspec
from msgspec import Struct

from lodger.channels.chat.transport import TransportError
from lodger.core.text import digest
from lodger.store.drafts import whole_or_absent


class Login(Struct, frozen=True):
    device_id: str
    user_id: str = ""
    token: str = ""

    def __repr__(self) -> str:
        return f"Login({self.user_id}, {self.device_id})"


class Device:
    def __init__(self, folder: Path, account: str) -> None:
        # A folder for each account, so that a token never goes to another server.
        self.folder = folder / digest(account, 12)
        self._lock: int | None = None

    def claim(self) -> None:
        """Two processes with one set of keys would spoil it."""
        if self._lock is not None:
            return
        self.folder.mkdir(mode=0o700, exist_ok=True)
        handle = os.open(self.folder / "lock", os.O_CREAT | os.O_RDWR, 0o600)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(handle)
            raise TransportError(
                "Another lodger process uses this home's Matrix device. Stop that one, "
                "or give each server a home of its own."
            ) from None
        self._lock = handle

    def release(self) -> None:
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    def _saved_login(self) -> Login | None:
        try:
            return msgspec.json.decode((self.folder / "login.json").read_bytes(), type=Login)
        except (FileNotFoundError, msgspec.DecodeError):
            return None

    def login(self) -> Login:
        """A token is of no use without its keys: others would go on encrypting for those."""
        saved = self._saved_login()
        if saved and (not saved.token or self.keys(saved).exists()):
            return saved
        return self.renew()

    def renew(self) -> Login:
        """The id is saved before the server hears of it, so a crash leaves no stray device."""
        login = Login(f"LODGER{secrets.token_hex(4).upper()}")
        for old in self.folder.glob("*.db*"):
            old.unlink()
        self.save(login)
        return login

    def save(self, login: Login) -> None:
        self.keys(login).touch(mode=0o600)
        with whole_or_absent(self.folder / "login.json") as file:
            file.write(msgspec.json.encode(login))

    def keys(self, login: Login) -> Path:
        return self.folder / f"{login.device_id}.db"
