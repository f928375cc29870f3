import pytest

from tests.calendars.desk import Desk
from tests.support.calendar_server import account, ics, radicale  # noqa: F401


@pytest.fixture
def on_file(tmp_path):
    def desk(*events, **settings):
        path = tmp_path / "own.ics"
        path.write_bytes(ics(*events).encode())
        return Desk(tmp_path, LODGER_CALENDAR_URL=str(path), **settings)

    return desk


@pytest.fixture
def desk(tmp_path, account):  # noqa: F811
    return Desk(tmp_path, **account.env())
