import pytest

from tests.support.calendar_server import account, radicale  # noqa: F401
from tests.support.home import Clock
from tests.support.mail_servers import inbox, smtp  # noqa: F401
from tests.support.site import site  # noqa: F401


@pytest.fixture
def clock():
    return Clock()  # Friday 15 January 2027, 08:00 UTC
