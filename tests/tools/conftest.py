import pytest

from tests.support.workbench import Workbench


@pytest.fixture
async def bench(tmp_path):
    made = Workbench(tmp_path)
    yield made
    await made.catalogue.aclose()
