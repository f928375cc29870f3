import socket
from contextlib import AsyncExitStack

import pytest

from tests.providers.helpers import opened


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
