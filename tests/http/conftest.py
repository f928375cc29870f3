"""One real server for each test module, since starting one costs more than most tests do."""

import pytest

from tests.support.home import Home
from tests.support.model_server import ModelServer
from tests.support.server import Served


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with ModelServer() as model:
        home = Home(tmp_path_factory.mktemp("served"), **model.env())
        home.set(rate_limit=0, sandbox="false", allowed_hosts="lodger.example, *.lan.example")
        try:
            with Served(home) as server:
                yield server, model
        finally:
            home.close()
    assert "Traceback" not in server.log


@pytest.fixture
def server(shared, llm):
    return shared[0]


@pytest.fixture
def llm(shared):
    """The shared server's model, with a clean slate."""
    model = shared[1]
    model.play("Hello.")
    model.requests.clear()
    return model
