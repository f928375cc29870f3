"""A push service on loopback. It also plays the browser, and decrypts as RFC 8291 says."""

import base64
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import jwt
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

MOST_BYTES = 4096


class Pushed(NamedTuple):
    message: dict
    sender_key: str
    claims: dict
    body: bytes


class Device:
    def __init__(self, endpoint):
        self.endpoint, self.status, self.received, self.tries = endpoint, 201, [], 0
        self._key, self._auth = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
        public = self._key.public_key()
        self._point = public.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)

    @property
    def subscription(self):
        keys = {"p256dh": _encoded(self._point), "auth": _encoded(self._auth)}
        return {"endpoint": self.endpoint, "expirationTime": None, "keys": keys}

    @property
    def bodies(self):
        return [each.message["body"] for each in self.received]

    def take(self, headers, body):
        """The status to answer with."""
        assert headers["Content-Encoding"] == "aes128gcm"
        assert int(headers["TTL"]) > 0
        assert len(body) <= MOST_BYTES
        parts = dict(
            p.split("=") for p in headers["Authorization"].removeprefix("vapid ").split(", ")
        )
        sender = _public_key(base64.urlsafe_b64decode(parts["k"] + "=="))
        origin = "/".join(self.endpoint.split("/")[:3])
        required = {"require": ["exp", "sub"]}
        claims = jwt.decode(parts["t"], sender, ["ES256"], required, audience=origin)
        status = self.status
        if status == 201:
            self.received.append(
                Pushed(json.loads(self._decrypted(body)), parts["k"], claims, body)
            )
        self.tries += 1
        return status

    def _decrypted(self, body):
        salt, theirs, sealed = body[:16], body[21 : 21 + body[20]], body[21 + body[20] :]
        shared = self._key.exchange(ec.ECDH(), _public_key(theirs))
        secret = _derived(shared, self._auth, b"WebPush: info\0" + self._point + theirs, 32)
        key = _derived(secret, salt, b"Content-Encoding: aes128gcm\0", 16)
        nonce = _derived(secret, salt, b"Content-Encoding: nonce\0", 12)
        padded = AESGCM(key).decrypt(nonce, sealed, None).rstrip(b"\0")
        assert padded[-1] == 2  # the last record
        return padded[:-1]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(self.server.devices[self.path].take(self.headers, body))
        self.end_headers()

    def log_message(self, *_):
        pass


class PushService(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host, self.devices = f"127.0.0.1:{self.server_port}", {}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def new_device(self):
        path = f"/send/{os.urandom(8).hex()}"
        self.devices[path] = Device(f"http://{self.host}{path}")
        return self.devices[path]

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def _derived(secret, salt, info, length):
    return HKDF(SHA256(), length, salt, info).derive(secret)


def _public_key(point):
    return ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)


def _encoded(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")
