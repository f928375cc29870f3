import pytest

from tests.notify.ntfy import Ntfy


@pytest.fixture(scope="module")
def ntfy(tmp_path_factory):
    server = Ntfy(tmp_path_factory.mktemp("ntfy"))
    server.start()
    yield server
    server.stop()


@pytest.fixture
def stopped_ntfy(tmp_path):
    server = Ntfy(tmp_path)
    yield server
    server.stop()


@pytest.fixture
def phone(ntfy, home):
    """A topic that is the home's one address."""
    topic = ntfy.topic()
    home.set(notify=f"phone={topic.address}")
    return topic
