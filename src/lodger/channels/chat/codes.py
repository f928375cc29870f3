"""Pairing codes. They are in the database, so one process can offer what another redeems."""

import re
import secrets

import msgspec
from msgspec import Struct, structs

from lodger.core.text import digest, to_json
from lodger.store.store import Store

LETTERS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
LENGTH = 8
CODES = "chat:code:"


class PairingOffer(Struct, frozen=True):
    person: str  # empty for the owner
    transport: str  # empty for any
    expires: float
    sender: str = ""  # who redeemed it
    sender_name: str = ""


def code_in(text: str) -> str:
    """The last word, if it has the form of a code."""
    word = "".join(text.upper().split()[-1:])
    return word if re.fullmatch(f"[{LETTERS}]{{{LENGTH}}}", word) else ""


class Codes:
    def __init__(self, store: Store) -> None:
        self._store, self._state = store, store.state

    def offer(self, person: str, transport: str, seconds: float) -> str:
        code = "".join(secrets.choice(LETTERS) for _ in range(LENGTH))
        now = self._store.clock()
        with self._store.transaction():
            for name, offer in self._all().items():
                if offer.expires <= now:
                    self._state.remove(name)
            self._state.set(_name(code), to_json(PairingOffer(person, transport, now + seconds)))
        return code

    def find(self, code: str) -> PairingOffer | None:
        body = self._state.get(_name(code))
        return msgspec.json.decode(body, type=PairingOffer) if body else None

    def claim(
        self, code: str, transport: str, sender: str, sender_name: str
    ) -> PairingOffer | None:
        """A code works once."""
        with self._store.transaction():
            offer = self.find(code)
            if not (offer and self._is_open(offer, transport) and self._state.remove(_name(code))):
                return None
            offer = structs.replace(offer, sender=sender, sender_name=sender_name)
            self._state.set(_name(code), to_json(offer))
        return offer

    def any_open(self, transport: str) -> bool:
        return any(self._is_open(offer, transport) for offer in self._all().values())

    def withdraw(self, code: str) -> None:
        self._state.remove(_name(code))

    def withdraw_all(self, person: str) -> None:
        for name, offer in self._all().items():
            if offer.person == person:
                self._state.remove(name)

    def _is_open(self, offer: PairingOffer, transport: str) -> bool:
        in_time = self._store.clock() < offer.expires
        return in_time and not offer.sender and offer.transport in ("", transport)

    def _all(self) -> dict[str, PairingOffer]:
        found = self._state.with_prefix(CODES).items()
        return {name: msgspec.json.decode(body, type=PairingOffer) for name, body in found}


def _name(code: str) -> str:
    return CODES + digest(code)
