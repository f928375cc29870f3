import pytest

from tests.support.home import Home
from tests.support.model_server import ModelServer


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture
def home(tmp_path, model):
    """A fresh home whose model is the `model` fixture, on the OpenAI wire."""
    scratch = Home(tmp_path, **model.env())
    yield scratch
    scratch.close()
