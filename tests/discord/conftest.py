import pytest

from tests.discord.harness import DiscordHarness
from tests.discord.stand_in import StandIn


@pytest.fixture
def service():
    with StandIn() as stand_in:
        yield stand_in
    assert stand_in.pings == []


@pytest.fixture
def chat(service):
    return DiscordHarness(service)
