"""A served home, and clients for the people in it."""

import itertools
import re
from pathlib import Path

import httpx2

from tests.support import eventually
from tests.support.model_server import call


class Errands:
    """A model that makes the call which a message's number stands for, and repeats its result."""

    def __init__(self):
        self._calls, self._numbers = {}, itertools.count(1)

    def ticket(self, *steps):
        number = next(self._numbers)
        self._calls[number] = list(steps)
        return f"(errand {number})"

    def __call__(self, request):
        numbers = re.findall(r"\(errand (\d+)\)", request.text)
        steps = self._calls.get(int(numbers[-1])) if numbers else None
        if steps:
            return steps.pop(0)
        return "That is all." if request.after_tool else "Hello."


class Resident:
    def __init__(self, house, token, row=None):
        self.house, self.row = house, row or {}
        self.home = Path(row["folder"]) if row else house.home.path
        self.workspace = self.home / "workspace" if row else house.home.settings.workspace
        headers = {"Authorization": f"Bearer {token}"}
        self.http = httpx2.Client(
            base_url=house.server.url, headers=headers, timeout=60, trust_env=False
        )
        house.clients.append(self.http)

    def get(self, path, /, **params):
        return self.http.get(path, params=params).raise_for_status().json()

    def post(self, path, /, **body):
        return self.http.post(path, json=body).raise_for_status().json()

    def say(self, message, session=None, **fields):
        return self.post("/api/chat", message=message, sessionId=session, **fields)

    def do(self, *steps, said="Go on", session=None, **fields):
        """The record of a turn in which the model takes these steps."""
        return self.say(f"{said} {self.house.errands.ticket(*steps)}", session, **fields)

    def use(self, tool, /, **args):
        return self.do(call(tool, **args))["toolCalls"][0]

    def begin(self, *steps, said="Go on"):
        """A turn that may ask. Returns a function that waits for its record."""
        turn = self.post("/api/turns", message=f"{said} {self.house.errands.ticket(*steps)}")

        def record():
            return eventually(lambda: self.get(f"/api/turns/{turn['turnId']}")["record"])

        record.turn = turn
        return record


class House:
    def __init__(self, server, model):
        self.server, self.home, self.model = server, server.home, model
        self.errands, self.clients = Errands(), []
        model.play(self.errands)
        self.owner = Resident(self, server.token)
        self.shared = self.home.path / "people" / "shared"

    def add(self, name, **fields):
        row = self.owner.post("/api/people", name=name, **fields)
        return Resident(self, row["token"], row)

    def question(self):
        (question,) = eventually(lambda: self.owner.get("/api/approvals"))
        return question

    def clear(self):
        for member in self.owner.get("/api/people"):
            self.owner.http.delete(f"/api/people/{member['name']}").raise_for_status()
        for file in self.shared.glob("*"):
            file.unlink()
        self.model.play(self.errands)
        self.model.requests.clear()

    def close(self):
        for client in self.clients:
            client.close()
