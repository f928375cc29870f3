from pathlib import Path

import pytest

from tests.chat.contract import Contract
from tests.chat.toy_chat import ToyChat, ToyHarness


class TestToy(Contract):
    @pytest.fixture
    def chat(self):
        with ToyChat() as server:
            yield ToyHarness(server)


def test_the_toy_transport_has_under_150_lines():
    assert len(Path(__file__).with_name("toy_transport.py").read_text().splitlines()) < 150
