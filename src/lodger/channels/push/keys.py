"""The cryptography of Web Push: the sender's key (RFC 8292) and a message's encryption (RFC 8291).

The libraries are imported on use, since a server that notifies no browser must not hold them.
"""

import base64
from typing import TYPE_CHECKING

from lodger.app import App
from lodger.core.errors import UsageError

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ec import EllipticCurvePrivateKey

PRIVATE, PUBLIC = "push.key.private", "push.key.public"
AUTH_BYTES = 16
SIGNATURE_SECONDS = 12 * 3600  # a push service takes at most a day; the rest allows for clocks


class SenderKey:
    """Each person has their own. A browser takes notifications only from the key it was given."""

    def __init__(self, app: App) -> None:
        self._app, self._state = app, app.store.state

    @property
    def public(self) -> str:
        """Empty until it is made."""
        return self._state.get(PUBLIC) or ""

    def make(self) -> None:
        """Unless there is one."""
        if self.public:
            return
        from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

        key = _new_key()
        point = key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        with self._app.store.transaction():
            self._app.store.db.lock(PRIVATE)
            if not self.public:
                self._state.set(PRIVATE, _encoded(key.private_numbers().private_value.to_bytes(32)))
                self._state.set(PUBLIC, _encoded(point))

    def authorization(self, audience: str, contact: str) -> str:
        import jwt
        from cryptography.hazmat.primitives.asymmetric import ec

        self.make()
        private = self._state.get(PRIVATE) or ""
        self._app.redact.add(private)
        key = ec.derive_private_key(int.from_bytes(_decoded(private)), ec.SECP256R1())
        expires = int(self._app.clock()) + SIGNATURE_SECONDS
        signed = jwt.encode({"aud": audience, "sub": contact, "exp": expires}, key, "ES256")
        return f"vapid t={signed}, k={self.public}"


def check_browser_keys(public_key: str, auth: str) -> None:
    from cryptography.hazmat.primitives.asymmetric import ec

    try:
        ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), _decoded(public_key))
        usable = len(_decoded(auth)) == AUTH_BYTES
    except ValueError:
        usable = False
    if not usable:
        raise UsageError(
            "Those are not a browser's keys. Send `p256dh` and `auth` as its subscription has them."
        )


def encrypted(message: bytes, public_key: str, auth: str) -> bytes:
    """Only that browser can read it; its push service can't."""
    import http_ece

    keys = {"dh": _decoded(public_key), "auth_secret": _decoded(auth), "private_key": _new_key()}
    return bytes(http_ece.encrypt(message, version="aes128gcm", **keys))


def _new_key() -> "EllipticCurvePrivateKey":
    from cryptography.hazmat.primitives.asymmetric import ec

    return ec.generate_private_key(ec.SECP256R1())


def _encoded(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def _decoded(text: str) -> bytes:
    return base64.urlsafe_b64decode(text + "==")
