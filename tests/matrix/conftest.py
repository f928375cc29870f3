from contextlib import closing

import pytest

from tests.matrix.harness import MatrixHarness
from tests.matrix.synapse import shared_synapse
from tests.support.server import Served


@pytest.fixture
def chat():
    with closing(MatrixHarness(shared_synapse())) as harness:
        yield harness


@pytest.fixture
def server(home, model, chat):
    """It is in an encrypted direct chat with its owner, and its model echoes the first line."""
    model.play(lambda request: f"Re: {request.last.splitlines()[0]}")
    chat.configure(home)
    with Served(home) as served:
        chat.meet(served)
        yield served
