"""A real Radicale on loopback, which asks for a password.

    from tests.support.calendar_server import account, event, radicale  # noqa: F401

    def test_it(home, account):
        account.put(event("Dentist", "20270115T090000Z", "20270115T093000Z", "LOCATION:Town"))
        home.env |= account.env()

One server serves every test. Each test gets a user of its own, with a calendar named Home.
"""

import itertools
import socket
import subprocess
import sys
import uuid
from contextlib import contextmanager, suppress
from urllib.parse import quote

import httpx2
import pytest

from tests.support import eventually

PASSWORD = "pässword for the calendar"
MOST_USERS = 2000


def event(title, start, end="", *lines, uid=""):
    """A time is as iCalendar writes it, after any parameter: `TZID=Europe/Rome:20270115T090000`."""

    def timed(name, value):
        value = f"VALUE=DATE:{value}" if len(value) == 8 else value
        return [f"{name}{';' if '=' in value else ':'}{value}"] if value else []

    head = [f"UID:{uid or uuid.uuid4()}", "DTSTAMP:20200101T000000Z", f"SUMMARY:{title}"]
    body = [*head, *timed("DTSTART", start), *timed("DTEND", end), *lines]
    return "\r\n".join(["BEGIN:VEVENT", *body, "END:VEVENT", ""])


def ics(*parts):
    return f"BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:test\r\n{''.join(parts)}END:VCALENDAR\r\n"


class Account:
    def __init__(self, port, user):
        self.port, self.user = port, user
        self.root = f"http://{quote(user, safe='')}@127.0.0.1:{port}/"
        self.url = f"{self.root}{user}/home/"
        self.make("Home")

    def env(self, url=""):
        return {"LODGER_CALENDAR_URL": url or self.root, "LODGER_CALENDAR_PASSWORD": PASSWORD}

    def make(self, name, holds="VEVENT"):
        """Another calendar. Its address ends in its name, in lower case."""
        body = f"""<c:mkcalendar xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav"><set><prop>
            <displayname>{name}</displayname><c:supported-calendar-component-set>
            <c:comp name="{holds}"/></c:supported-calendar-component-set>
            </prop></set></c:mkcalendar>"""
        self._send("MKCALENDAR", f"{name.lower()}/", body)
        return f"{self.root}{self.user}/{name.lower()}/"

    def put(self, *events, name="", calendar="home"):
        """One event with its overrides. To replace it, pass the name that this returns."""
        name = name or f"{uuid.uuid4()}.ics"
        self._send("PUT", f"{calendar}/{name}", ics(*events))
        return name

    def text(self, calendar="home"):
        """All that the calendar holds, with its lines unfolded."""
        return self._send("GET", f"{calendar}/").text.replace("\r\n ", "")

    def _send(self, method, path, body=None):
        url = f"http://127.0.0.1:{self.port}/{self.user}/{path}"
        with httpx2.Client(auth=(self.user, PASSWORD), trust_env=False, verify=False) as client:
            return client.request(method, url, content=body, timeout=60).raise_for_status()


@contextmanager
def running_radicale(folder):
    """Gives a function that makes an `Account`."""
    users = [f"owner{number}@example.org" for number in range(MOST_USERS)]
    (folder / "users").write_text("".join(f"{user}:{PASSWORD}\n" for user in users), "utf-8")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "config").write_text(
        f"[server]\nhosts = 127.0.0.1:{port}\n"
        f"[auth]\ntype = htpasswd\nhtpasswd_filename = {folder / 'users'}\n"
        "htpasswd_encryption = plain\nhtpasswd_cache = True\ndelay = 0\n"
        f"[storage]\nfilesystem_folder = {folder / 'data'}\n[logging]\nlevel = warning\n"
    )

    def is_up():
        assert server.poll() is None, (folder / "log").read_text()
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True
        return False

    command = [sys.executable, "-m", "radicale", "--config", str(folder / "config")]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as server,
    ):
        try:
            eventually(is_up)
            numbers = itertools.count()
            yield lambda: Account(port, users[next(numbers)])
        finally:
            server.kill()


@pytest.fixture(scope="session")
def radicale(tmp_path_factory):
    with running_radicale(tmp_path_factory.mktemp("radicale")) as new_account:
        yield new_account


@pytest.fixture
def account(radicale):
    return radicale()
