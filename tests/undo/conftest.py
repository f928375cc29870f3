import pytest

from tests.support import needs
from tests.undo.turns import Chat


@pytest.fixture
async def chat(home, model):
    needs("bwrap")
    async with home.running() as app:
        yield Chat(app, model)
