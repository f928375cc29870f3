import signal

import pytest

from tests.support.home import Home
from tests.support.model_server import ModelServer
from tests.support.postgres import any_home, postgres, postgres_url  # noqa: F401

# A shell starts a background job with Ctrl-C ignored, which the tests' commands would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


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
