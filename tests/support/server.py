"""A real `lodger serve` for a `Home`, on a free loopback port.

with Served(home) as server:
    assert server.chat("Hi")["response"] == "Hello."
"""

import json
import subprocess
from contextlib import suppress

import httpx2

from tests.support import eventually

TOKEN = "test-token-0123456789abcdef"


class Served:
    def __init__(self, home, token=TOKEN, port=0):
        """With `token=None` the server makes its own."""
        if token:
            home.env.setdefault("LODGER_TOKEN", token)
        self.home, self.port = home, port
        self._log = home.path.parent / "serve.log"
        self.start()

    def start(self):
        """Again after `stop` or `kill`, on the same port."""
        with self._log.open("a") as log:
            self.process = self.home.start(
                "serve", "--port", str(self.port), stdout=log, stderr=subprocess.STDOUT
            )
        self.url = eventually(self._announced_url)
        self.port = int(self.url.rpartition(":")[2])
        self.token = self.home.settings.token
        self.headers = {"Authorization": f"Bearer {self.token}"}
        self.http = httpx2.Client(
            base_url=self.url, headers=self.headers, timeout=60, trust_env=False
        )
        self.http.get("/health").raise_for_status()

    @property
    def log(self):
        """All that it has printed."""
        return self._log.read_text()

    def get(self, path, **params):
        return self.http.get(path, params=params).raise_for_status().json()

    def post(self, path, **body):
        return self.http.post(path, json=body).raise_for_status().json()

    def chat(self, message, session=None, **fields):
        return self.post("/api/chat", message=message, sessionId=session, **fields)

    def stop(self):
        """SIGTERM. Returns the exit code."""
        self.process.terminate()
        code = self.process.wait(60)
        self.http.close()
        return code

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.http.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def _announced_url(self):
        assert self.process.poll() is None, self.log
        with suppress(FileNotFoundError):
            announced = json.loads((self.home.path / "run" / "server.json").read_text())
            return announced["pid"] == self.process.pid and announced["url"]
        return None
