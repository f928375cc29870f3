"""The browsers in which one person has turned notifications on."""

import msgspec
from msgspec import Struct, structs

from lodger.core.text import digest, to_json
from lodger.store.database import Database
from lodger.store.state import StoredState

MOST_BROWSERS = 20
_KEY = "push.browser."


class PushSubscription(Struct, frozen=True):
    endpoint: str  # whoever has it and the keys can notify that browser
    public_key: str
    auth: str
    sign_in: str  # the mark of the sign-in that made it, and with which it ends
    contact: str  # by which the push service may know the sender
    created: float
    problem: str = ""  # why the last notification did not go out

    @property
    def id(self) -> str:
        return digest(self.endpoint, 16)


class PushSubscriptions:
    def __init__(self, db: Database, state: StoredState) -> None:
        self._db, self._state = db, state

    def all(self) -> list[PushSubscription]:
        """Oldest first."""
        return sorted(map(_decoded, self._state.with_prefix(_KEY).values()), key=_age)

    def find(self, subscription_id: str) -> PushSubscription | None:
        stored = self._state.get(_KEY + subscription_id)
        return _decoded(stored) if stored else None

    def of_sign_in(self, sign_in: str) -> PushSubscription | None:
        return next((each for each in self.all() if each.sign_in == sign_in), None)

    def add(self, new: PushSubscription) -> None:
        """It replaces that browser's last one. Past the limit, the oldest of any goes."""
        with self._db.transaction():
            self._db.lock(_KEY)
            self.drop_sign_in(new.sign_in)
            self._state.set(_KEY + new.id, to_json(new))
            for oldest in self.all()[:-MOST_BROWSERS]:
                self.drop(oldest.id)

    def note_problem(self, subscription_id: str, problem: str) -> None:
        with self._db.transaction():
            self._db.lock(_KEY)
            if (found := self.find(subscription_id)) and found.problem != problem:
                self._state.set(_KEY + found.id, to_json(structs.replace(found, problem=problem)))

    def drop(self, subscription_id: str) -> None:
        with self._db.transaction():
            self._db.lock(_KEY)
            self._state.remove(_KEY + subscription_id)

    def drop_sign_in(self, sign_in: str) -> None:
        if found := self.of_sign_in(sign_in):
            self.drop(found.id)


def _decoded(stored: str) -> PushSubscription:
    return msgspec.json.decode(stored, type=PushSubscription)


def _age(subscription: PushSubscription) -> float:
    return subscription.created
