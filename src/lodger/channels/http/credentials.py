"""Who is the owner: the token, a browser's key, or a one-time code that yields a key.

A browser keeps its key in storage and sends it as a bearer token. A cookie would also go to every
other port of the same host, and would ride along on forged requests.
"""

import hmac
import secrets

from lodger.store.store import Store

CODE_SECONDS = 15 * 60
KEY_SECONDS = 90 * 86400
PREFIX = "web."


class Credentials:
    def __init__(self, store: Store, token: str) -> None:
        self._store, self._token = store, token.encode()

    def admits(self, secret: str) -> bool:
        return self._is_token(secret) or self._is_live("key", secret)

    def new_code(self) -> str:
        return self._issue("code", CODE_SECONDS)

    def sign_in(self, secret: str) -> str | None:
        """A key, for the token or for a code, which this spends."""
        admitted = self._is_token(secret) or (
            self._is_live("code", secret) and self._store.state.remove(self._name("code", secret))
        )
        return self._issue("key", KEY_SECONDS) if admitted else None

    def sign_out(self, key: str) -> None:
        self._store.state.remove(self._name("key", key))

    def _is_token(self, secret: str) -> bool:
        return bool(secret) and hmac.compare_digest(secret.encode(), self._token)

    def _is_live(self, kind: str, secret: str) -> bool:
        expires = self._store.state.get(self._name(kind, secret)) if secret else None
        return expires is not None and float(expires) > self._store.clock()

    def _issue(self, kind: str, lifetime: float) -> str:
        state, now, secret = self._store.state, self._store.clock(), secrets.token_urlsafe(24)
        with self._store.transaction():
            for name, expires in state.with_prefix(f"{PREFIX}{kind}.").items():
                if float(expires) <= now:
                    state.remove(name)
            state.set(self._name(kind, secret), str(now + lifetime))
        return secret

    def _name(self, kind: str, secret: str) -> str:
        """Keyed by the token, so that a new token signs every browser out."""
        return f"{PREFIX}{kind}.{hmac.digest(self._token, secret.encode(), 'sha256').hex()}"


def sign_in_link(url: str, code: str) -> str:
    """A browser never sends the fragment, so the code reaches no proxy's log or link preview."""
    return f"{url}/#code={code}"
