"""The register of members, in the owner's store. The owner is not in it."""

import re
import secrets
import unicodedata

import msgspec
from msgspec import Struct, structs

from lodger.core.errors import ConflictError, NotFoundError, UsageError
from lodger.core.ports import Clock
from lodger.core.text import digest, to_json
from lodger.store.database import Database
from lodger.store.state import StoredState

MOST_MEMBERS = 20
LONGEST_NAME = 32
OWNER = "owner"
_RESERVED = (OWNER, "me", "myself", "us", "you", "everyone", "lodger")
_KEY = "person."


class Person(Struct, frozen=True):
    id: str  # names their folder and their schema. Never used twice, though a name may be
    name: str
    created: float
    timezone: str = ""  # none: the owner's
    notify: str = ""  # their own Apprise addresses
    token_digest: str = ""
    accounts: tuple[str, ...] = ()  # `TRANSPORT:SENDER`, which is also their direct chat
    removed: float | None = None


class People:
    def __init__(self, db: Database, state: StoredState, clock: Clock) -> None:
        self._db, self._state, self._clock = db, state, clock

    def all(self) -> list[Person]:
        return [person for person in self.ever() if person.removed is None]

    def ever(self) -> list[Person]:
        """Former members too, whose data is kept."""
        stored = self._state.with_prefix(_KEY).values()
        people = (msgspec.json.decode(each, type=Person) for each in stored)
        return sorted(people, key=lambda person: person.created)

    def find(self, person_id: str) -> Person | None:
        """A present member."""
        stored = self._state.get(_KEY + person_id) if re.fullmatch(r"\w+", person_id) else None
        person = msgspec.json.decode(stored, type=Person) if stored else None
        return person if person and person.removed is None else None

    def named(self, name: str) -> Person:
        for person in self.all():
            if folded(person.name) == folded(name):
                return person
        raise NotFoundError(f"No member is named {name[:40]!r}. `lodger people list` shows them.")

    def add(self, name: str, timezone: str = "") -> Person:
        name = _checked(name)
        with self._db.transaction():
            self._db.lock(_KEY)
            members = self.all()
            if any(folded(person.name) == folded(name) for person in members):
                raise ConflictError(f"There is already a member named {name}. Use another name.")
            if len(members) >= MOST_MEMBERS:
                raise UsageError(f"A household has at most {MOST_MEMBERS} members. Remove one.")
            stem = re.sub(r"[^a-z0-9]", "", folded(name))[:16] or "member"
            return self._save(
                Person(f"{stem}_{secrets.token_hex(4)}", name, self._clock(), timezone)
            )

    def change(self, person_id: str, **changes: object) -> Person:
        with self._db.transaction():
            self._db.lock(_KEY)
            return self._save(structs.replace(self._present(person_id), **changes))

    def remove(self, person_id: str) -> Person:
        gone = {"token_digest": "", "accounts": (), "notify": ""}
        return self.change(person_id, removed=self._clock(), **gone)

    def new_token(self, person_id: str) -> str:
        """It replaces the last one. Only its digest is kept."""
        token = f"{person_id}.{secrets.token_urlsafe(24)}"
        self.change(person_id, token_digest=digest(token))
        return token

    def pair(self, person_id: str, account: str) -> Person:
        """An account is one person's, so whoever had it loses it."""
        with self._db.transaction():
            self._db.lock(_KEY)
            self.unpair(account)
            return self.change(person_id, accounts=(*self._present(person_id).accounts, account))

    def unpair(self, account: str) -> None:
        if holder := self.with_account(account):
            self.change(holder.id, accounts=tuple(a for a in holder.accounts if a != account))

    def with_account(self, account: str) -> Person | None:
        return next((person for person in self.all() if account in person.accounts), None)

    def _present(self, person_id: str) -> Person:
        if person := self.find(person_id):
            return person
        raise NotFoundError("That person is no longer a member.")

    def _save(self, person: Person) -> Person:
        self._state.set(_KEY + person.id, to_json(person))
        return person


def folded(name: str) -> str:
    """Without case or accents, as a name is typed in haste."""
    parts = unicodedata.normalize("NFKD", " ".join(name.split()).casefold())
    return "".join(part for part in parts if not "\u0300" <= part <= "\u036f")


def _checked(name: str) -> str:
    name = unicodedata.normalize("NFC", name.strip(" "))
    is_plain = all(unicodedata.category(c)[0] in "LMN" or c in " -'._" for c in name)
    if not (is_plain and name[:1].isalpha() and len(name) <= LONGEST_NAME):
        raise UsageError(
            f"A name starts with a letter, and has up to {LONGEST_NAME} letters, digits, "
            "spaces, hyphens and apostrophes."
        )
    if folded(name) in _RESERVED:
        raise UsageError(f"{name!r} would be misunderstood in a message. Use the person's name.")
    return " ".join(name.split())
