"""Who is asking: by a token, a browser's key, or a one-time code that yields a key.

A browser keeps its key in storage and sends it as a bearer token. A cookie would also go to every
other port of the same host, and would ride along on forged requests.

A member's secrets begin with their id and a dot. The owner's id is empty.
"""

import hmac
import re
import secrets

from lodger.core.text import digest
from lodger.store.store import Store

CODE_SECONDS = 15 * 60
KEY_SECONDS = 90 * 86400
PREFIX = "web."


class Credentials:
    def __init__(self, store: Store, token: str) -> None:
        self._store, self._token = store, token

    def holder(self, secret: str) -> str | None:
        """The id of the person whose token or key it is."""
        if self._is_owners_token(secret):
            return ""
        is_good = self._is_members_token(secret) or self._is_live("key", secret)
        return _person_in(secret) if is_good else None

    def new_code(self, person_id: str = "", lifetime: float = CODE_SECONDS) -> str:
        return self._issue("code", person_id, lifetime)

    def sign_in(self, secret: str) -> str | None:
        """A key, for a token or for a code, which this spends."""
        if self._is_owners_token(secret):
            return self._issue("key", "", KEY_SECONDS)
        admitted = self._is_members_token(secret) or (
            self._is_live("code", secret) and self._store.state.remove(self._name("code", secret))
        )
        return self._issue("key", _person_in(secret), KEY_SECONDS) if admitted else None

    def sign_out(self, key: str) -> None:
        self._store.state.remove(self._name("key", key))

    def mark_of(self, secret: str) -> str:
        """Names the sign-in of a good token or key, and can't be used in its place."""
        key = self._name("key", secret) if self._is_live("key", secret) else ""
        return f"{self._seal(_person_in(secret), 'mark')} {key}"

    def still_holds(self, person_id: str, mark: str) -> bool:
        """Not once it is signed out or has expired, or the person's token has changed."""
        seal, _, key = mark.partition(" ")
        return seal == self._seal(person_id, "mark") and (not key or self._is_unexpired(key))

    def _is_owners_token(self, secret: str) -> bool:
        return bool(secret) and hmac.compare_digest(secret.encode(), self._token.encode())

    def _is_members_token(self, secret: str) -> bool:
        person = self._store.people.find(_person_in(secret))
        return person is not None and hmac.compare_digest(person.token_digest, digest(secret))

    def _is_live(self, kind: str, secret: str) -> bool:
        return bool(secret) and self._is_unexpired(self._name(kind, secret))

    def _is_unexpired(self, name: str) -> bool:
        expires = self._store.state.get(name)
        return expires is not None and float(expires) > self._store.clock()

    def _issue(self, kind: str, person_id: str, lifetime: float) -> str:
        state, now = self._store.state, self._store.clock()
        secret = f"{person_id}.{secrets.token_urlsafe(24)}".lstrip(".")
        with self._store.transaction():
            for name, expires in state.with_prefix(f"{PREFIX}{kind}.").items():
                if float(expires) <= now:
                    state.remove(name)
            state.set(self._name(kind, secret), str(now + lifetime))
        return secret

    def _name(self, kind: str, secret: str) -> str:
        return f"{PREFIX}{kind}.{self._seal(_person_in(secret), secret)}"

    def _seal(self, person_id: str, text: str) -> str:
        """Keyed by the person's token, so that a new one, or none, signs their browsers out."""
        token = self._token
        if person_id:
            person = self._store.people.find(person_id)
            token = person.token_digest if person else secrets.token_hex()
        return hmac.digest(token.encode(), text.encode(), "sha256").hex()


def sign_in_link(url: str, code: str) -> str:
    """A browser never sends the fragment, so the code reaches no proxy's log or link preview."""
    return f"{url}/#code={code}"


def looks_like_a_members(secret: str) -> bool:
    """By its shape alone, so that the answer tells nobody who is or was a member."""
    return re.fullmatch(r"[a-z0-9]+_[0-9a-f]{8}", _person_in(secret)) is not None


def _person_in(secret: str) -> str:
    return secret.rpartition(".")[0]
