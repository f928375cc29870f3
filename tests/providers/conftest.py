import os
import socket
import sys
import threading
from contextlib import AsyncExitStack
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest

from lodger.providers.local.runtime import Runtime
from tests.providers.fake_hub import FILES, Hub
from tests.providers.helpers import opened
from tests.support.home import Home

ROOT = Path(__file__).parents[2]


@pytest.fixture
async def connect(tmp_path, model):
    """Builds the whole model stack, by default against the `model` fixture's server."""
    async with AsyncExitStack() as stack:

        async def build(wire="openai", env=None, state=None, **settings):
            variables = model.env(wire) | (env or {})
            return await stack.enter_async_context(opened(tmp_path, variables, state, **settings))

        yield build


@pytest.fixture
def dead_url():
    """A port of our own on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.url, server.files = f"http://127.0.0.1:{server.server_port}", dict(FILES)
        server.starts, server.fetched, server.cuts, server.ranges = [], [], [], True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def install(folder, name, module):
    program = folder / "bin" / name
    program.parent.mkdir(exist_ok=True)
    run = f'exec "{sys.executable}" -m tests.providers.{module} "$@"'
    program.write_text(f'#!/bin/sh\nexport PYTHONPATH="{ROOT}"\n{run}\n')
    program.chmod(0o755)


@pytest.fixture
def bare(tmp_path, dead_url, hub):
    """A home with no model, on a machine whose `ollama` program is a stand-in."""
    install(tmp_path, "ollama", "fake_ollama")
    home = Home(
        tmp_path,
        PATH=f"{tmp_path / 'bin'}:{os.defpath}",
        XDG_CACHE_HOME=str(tmp_path / "cache"),
        OLLAMA_HOST=dead_url,
        HF_ENDPOINT=hub.url,
    )
    home.runtime = Runtime(home.env)
    yield home
    home.close()
    home.runtime.stop()
