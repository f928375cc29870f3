"""One server for each module. Every test starts with no members."""

from contextlib import closing, contextmanager

import pytest

from tests.people.house import House
from tests.support.home import Home
from tests.support.model_server import ModelServer
from tests.support.server import Served


@contextmanager
def served_house(folder, prepare=lambda home: None):
    with ModelServer() as model, closing(Home(folder, **model.env())) as home:
        home.set(rate_limit=0, offline="true")
        prepare(home)
        with Served(home) as server, closing(House(server, model)) as house:
            yield house
    assert "Traceback" not in server.log, server.log


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with served_house(tmp_path_factory.mktemp("house")) as house:
        yield house


@pytest.fixture
def house(running):
    running.clear()
    return running


@pytest.fixture
def owner(house):
    return house.owner


@pytest.fixture
def ana(house):
    return house.add("Ana")


@pytest.fixture
def ben(house):
    return house.add("Ben")
