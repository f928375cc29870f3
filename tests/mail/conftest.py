import pytest

from tests.support.mail_servers import inbox, smtp  # noqa: F401


@pytest.fixture
def home(home, inbox, smtp):  # noqa: F811
    home.env |= inbox.env() | smtp.env() | {"LODGER_OFFLINE": "true"}
    return home
