"""A real Synapse on loopback, which talks to no other server. A test run starts it once."""

import atexit
import functools
import json
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from base64 import b64encode
from contextlib import suppress
from pathlib import Path

import httpx2
import pytest

from tests.support import eventually

# It needs `multipart`, which takes a name that lodger's `python-multipart` has too.
PYTHON = Path(__file__).parents[2] / ".venv-synapse/bin/python"
NAME, PASSWORD = "lodger.test", "correct-horse-battery"
MAX_UPLOAD_BYTES = 30 * 2**20
UNLIMITED = {"per_second": 10_000, "burst_count": 10_000}


@functools.cache
def shared_synapse():
    if not PYTHON.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Synapse; .ci/run installs it")
    server = Synapse(Path(tempfile.mkdtemp(prefix="synapse-")))
    atexit.register(server.close)
    eventually(server.is_up, timeout=240)
    return server


class Synapse:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url, self._folder = f"http://127.0.0.1:{self.port}", folder
        self.http = httpx2.Client(
            base_url=f"{self.url}/_matrix/client/v3", timeout=60, trust_env=False
        )
        (folder / "config.yaml").write_text(json.dumps(self._config()))
        with (folder / "log").open("w") as log:
            self._process = subprocess.Popen(
                [PYTHON, "-m", "synapse.app.homeserver", "-c", "config.yaml"],
                cwd=folder,
                env={},
                stdout=log,
                stderr=log,
            )

    def register(self, name):
        """The id of a new user, who has no device yet."""
        body = {"username": f"{name}-{secrets.token_hex(4)}", "password": PASSWORD}
        body |= {"auth": {"type": "m.login.dummy"}, "inhibit_login": True}
        return self.http.post("/register", json=body).raise_for_status().json()["user_id"]

    def is_up(self):
        assert self._process.poll() is None, (self._folder / "log").read_text()
        with suppress(httpx2.TransportError):
            return self.http.get("/login").is_success
        return False

    def close(self):
        self.http.close()
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self._folder)

    def _config(self):
        listener = {"port": self.port, "bind_addresses": ["127.0.0.1"], "type": "http"}
        return {
            "server_name": NAME,
            "listeners": [listener | {"resources": [{"names": ["client"]}]}],
            "database": {"name": "sqlite3", "args": {"database": ":memory:"}},
            "media_store_path": "media",
            "max_upload_size": MAX_UPLOAD_BYTES,
            "signing_key": f"ed25519 test {b64encode(os.urandom(32)).decode().rstrip('=')}",
            "macaroon_secret_key": secrets.token_hex(),
            "federation_domain_whitelist": [],
            "send_federation": False,
            "trusted_key_servers": [],
            "report_stats": False,
            "url_preview_enabled": False,
            "push": {"enabled": False},
            "presence": {"enabled": False},
            "enable_registration": True,
            "enable_registration_without_verification": True,
            "bcrypt_rounds": 4,
            **dict.fromkeys(
                ("rc_message", "rc_registration", "rc_room_creation", "rc_media_create"), UNLIMITED
            ),
            "rc_login": dict.fromkeys(("address", "account", "failed_attempts"), UNLIMITED),
            "rc_joins": {"local": UNLIMITED},
            "rc_joins_per_room": UNLIMITED,
            "rc_invites": dict.fromkeys(("per_room", "per_user", "per_issuer"), UNLIMITED),
        }
