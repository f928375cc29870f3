"""A scratch lodger home, driven in this process or through the real command."""

import asyncio
import json
import os
import subprocess
import sys
import time
from contextlib import asynccontextmanager

from lodger.app import App
from lodger.config import load_settings
from lodger.core.turn import Submission, TurnOptions
from lodger.service.background import cancel_all

LODGER = [sys.executable, "-m", "lodger"]
PASSED_ON = ("PATH", "LANG", "TMPDIR", "SSL_CERT_FILE", "SSL_CERT_DIR")


class Home:
    def __init__(self, folder, **env):
        self.path = folder / "home"
        self.workspace = self.path / "workspace"
        self.workspace.mkdir(parents=True, exist_ok=True)
        self.env = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
        self.env |= {"HOME": str(folder / "owner"), "LODGER_HOME": str(self.path)}
        self.env |= {"LODGER_TIMEZONE": "UTC", "LODGER_EMBEDDING_MODEL": "none", **env}
        self.command, self.children = LODGER, []

    def set(self, **settings):
        self.env |= {f"LODGER_{name.upper()}": str(value) for name, value in settings.items()}

    @property
    def settings(self):
        return load_settings(self.env)

    def write(self, name, text):
        """A file in the workspace; `../NAME` is in the home."""
        path = self.workspace / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path.resolve()

    @asynccontextmanager
    async def running(self, clock=time.time):
        """An `App` that works on turns in the background."""
        async with App(self.settings, clock) as app:
            worker = asyncio.create_task(app.service.work())
            await asyncio.sleep(0)
            try:
                yield app
            finally:
                await cancel_all([worker])

    async def ask(self, text, session="test", **options):
        async with self.running() as app:
            return await say(app, text, session, **options)

    def run(self, *words, stdin=""):
        return subprocess.run(
            [*self.command, *words], env=self.env, input=stdin, capture_output=True, text=True
        )

    def lines(self, *words):
        """What a command prints with `--json`."""
        done = self.run(*words, "--json")
        assert done.stdout or done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    def start(self, *words, **popen):
        """A command in the background. It is killed when the test ends."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        child = subprocess.Popen([*self.command, *words], env=self.env, text=True, **pipes | popen)
        self.children.append(child)
        return child

    def close(self):
        for child in self.children:
            with child:
                child.kill()


def submit(app, text, session="test", route="", **options):
    """Nobody answers approvals unless the test says `approvals="ask"`."""
    options = TurnOptions(**{"approvals": "deny", **options})
    return app.service.submit(Submission(session, text, route, options=options))


async def say(app, text, session="test", **options):
    return await app.service.result(submit(app, text, session, **options))


async def until(condition, timeout=60):
    """`eventually`, for async tests."""
    async with asyncio.timeout(timeout):
        while not (value := condition()):
            await asyncio.sleep(0.01)
    return value


class Clock:
    """A clock that a test sets."""

    def __init__(self, now=1_800_000_000.0):
        self.now = now

    def __call__(self):
        return self.now
