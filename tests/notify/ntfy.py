"""A real ntfy on loopback. With no upstream, Firebase, web push or mail, it calls nobody."""

import json
import secrets
import socket
import subprocess
from contextlib import suppress

import httpx2

from tests.support import eventually, needs


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Ntfy:
    def __init__(self, folder):
        self._program, self._config = needs("ntfy"), folder / "ntfy.yml"
        self.host, self._process = f"127.0.0.1:{free_port()}", None
        self._config.write_text(
            f"listen-http: {self.host}\nvisitor-request-limit-exempt-hosts: 127.0.0.1\n"
        )

    def start(self):
        command = [self._program, "serve", "--config", self._config]
        self._process = subprocess.Popen(command, env={}, stderr=subprocess.DEVNULL)
        eventually(self._is_up)

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def topic(self):
        return Topic(self, f"t1{secrets.token_hex(8)}")

    def get(self, path):
        return httpx2.get(f"http://{self.host}/{path}", trust_env=False).raise_for_status()

    def _is_up(self):
        with suppress(httpx2.TransportError):
            return self.get("v1/health")


class Topic:
    def __init__(self, server, name):
        self._server, self.name = server, name
        self.address = f"ntfy://{server.host}/{name}?mode=private"

    @property
    def messages(self):
        lines = self._server.get(f"{self.name}/json?poll=1").text.splitlines()
        return [json.loads(line) for line in lines]

    @property
    def texts(self):
        return [each["message"] for each in self.messages]
