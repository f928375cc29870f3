import pytest


@pytest.fixture
def home(home):
    home.set(tool_mode="guided")
    return home
