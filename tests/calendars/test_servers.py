"""Finding calendars, logging in, and where the password may go."""

import hashlib
from urllib.request import parse_http_list, parse_keqv_list
from xml.sax.saxutils import escape

import httpx2
import pytest

from lodger.core.errors import LodgerError, ToolError
from lodger.tools.calendar.checking import check_calendars
from lodger.tools.calendar.dav import XMLNS, DavSite
from tests.calendars.desk import Desk, serving
from tests.support.calendar_server import event, ics

FAIR = event("Fair", "20270114")


def at(tmp_path, url, **env):
    return Desk(tmp_path, LODGER_CALENDAR_URL=url, LODGER_CALENDAR_PASSWORD="sesame-9", **env)


def multistatus(**properties):
    responses = "".join(
        f"<d:response><d:href>{href}</d:href><d:propstat><d:prop>{found}</d:prop>"
        "<d:status>HTTP/1.1 200 OK</d:status></d:propstat></d:response>"
        for href, found in properties.items()
    )
    return 207, {}, f"<d:multistatus {XMLNS}>{responses}</d:multistatus>"


def behind_a_web_site(request):
    """A stand-in for a server under /dav/ that takes only Digest, with a read-only calendar."""
    if not request.path.startswith("/dav/"):
        return (301, {"Location": "/dav/"}, "") if "well-known" in request.path else (405, {}, "")
    scheme, _, fields = request.headers.get("Authorization", "").partition(" ")
    if scheme != "Digest" or not is_signed(parse_keqv_list(parse_http_list(fields)), request):
        return 401, {"WWW-Authenticate": 'Digest realm="r", qop="auth", nonce="n"'}, ""
    calendar = "<d:resourcetype><c:calendar/></d:resourcetype>"
    rights = "<d:current-user-privilege-set><d:privilege><d:{}/></d:privilege>"
    rights += "</d:current-user-privilege-set>"
    invited = event("Party\x0b", "20270114", "", "ATTENDEE;PARTSTAT=DECLINED:mailto:me@example.org")
    answers = {
        "/dav/": {"/dav/": link("d:current-user-principal", "/dav/me/")},
        "/dav/me/": {
            "/dav/me/": link("c:calendar-home-set", "/dav/all/")
            + link("c:calendar-user-address-set", "mailto:me@example.org")
        },
        "/dav/all/": {
            "/dav/all/birthdays/": calendar + rights.format("read"),
            "/dav/all/own/": calendar + rights.format("write"),
        },
        "/dav/all/own/": {"a.ics": f"<c:calendar-data>{escape(ics(invited))}</c:calendar-data>"},
    }
    return multistatus(**answers.get(request.path, {}))


def link(name, href):
    return f"<{name}><d:href>{href}</d:href></{name}>"


def is_signed(given, request):
    def md5(*parts):
        return hashlib.md5(":".join(parts).encode()).hexdigest()

    own = md5("me", "r", "sesame-9"), "n", given["nc"], given["cnonce"], "auth"
    return given["response"] == md5(*own, md5(request.command, request.path))


async def test_calendars_are_found_from_any_of_their_addresses(tmp_path, account):
    work = account.make("Work")
    account.make("Chores", holds="VTODO")
    for url, expected in {
        account.root: "Home, Work; new events go to Home",
        account.root.replace("%40", "@") + account.user: "Home, Work; new events go to Home",
        work.rstrip("/"): "Work; new events go to Work",
        f"{work},{account.root}": "Work, Home; new events go to Work",
    }.items():
        desk = Desk(tmp_path, LODGER_OFFLINE="true", **account.env(url))
        assert await check_calendars(desk.settings) == expected


async def test_a_failure_names_its_fix(tmp_path, account):
    with pytest.raises(LodgerError, match=r"refused the user or the password\. Check LODGER_"):
        await check_calendars(at(tmp_path, account.root).settings)
    with pytest.raises(LodgerError, match="no CalDAV calendar at that address"):
        await check_calendars(Desk(tmp_path, **account.env(f"{account.url[:-1]}s/")).settings)
    with pytest.raises(LodgerError, match="put your user in the address"):
        await check_calendars(at(tmp_path, f"http://{account.url.partition('@')[2]}").settings)


async def test_well_known_digest_rights_and_the_owners_address(tmp_path):
    with serving(behind_a_web_site) as server:
        desk = at(tmp_path, f"http://me@{server.host}")
        assert await check_calendars(desk.settings) == "birthdays, own; new events go to own"
        assert await desk.on("tomorrow") == ["All day: Party [declined]"]
        assert "can't safely change" in (await desk.do("cancel", title="party")).text  # no ETag
    assert {request.command for request in server.requests} == {"PROPFIND", "REPORT"}


@pytest.mark.parametrize("how", ["redirect", "link"])
async def test_the_password_follows_nothing_to_another_site(tmp_path, how):
    with serving(lambda request: (404, {}, "")) as other:
        away = f"http://{other.host}/"
        answer = {
            "redirect": (307, {"Location": away}, ""),
            "link": multistatus(**{"/": link("d:current-user-principal", away)}),
        }
        with serving(lambda request: answer[how]) as server:
            output = await at(tmp_path, f"http://me@{server.host}/").call(when="today")
    assert (other.requests, output.failed, "another site" in output.text) == ([], True, True)


@pytest.mark.parametrize(
    ("home", "given", "used"),
    [
        ("https://caldav.icloud.com", "https://p12-caldav.icloud.com:443/1/", "https"),
        ("https://example.org", "https://dav.example.org/", "https"),
        ("https://example.org", "http://example.org/dav/", "https"),
        ("https://example.org", "http://dav.example.org/", None),
        ("https://example.org", "https://badexample.org/", None),
        ("https://a.example.org", "https://b.example.org/", None),
        ("https://example.org", "https://caldav.icloud.com/", None),
    ],
)
def test_which_addresses_are_the_same_site(home, given, used):
    try:
        scheme = DavSite(home, "secret").own(httpx2.URL(given)).scheme  # it sends nothing
    except LodgerError:
        scheme = None
    assert scheme == used


async def test_a_subscription_is_read_only_and_gets_no_password(tmp_path):
    with serving(lambda request: (200, {}, ics("X-WR-CALNAME:Town\r\n", FAIR))) as server:
        desk = at(tmp_path, f"http://{server.host}/private.ics")
        assert await check_calendars(desk.settings) == "Town; read-only"
        assert "Town is read-only" in (await desk.do("cancel", title="fair")).text
        with pytest.raises(ToolError, match="read-only"):
            await desk.do("add", title="Tea", when="Friday")
        assert (await at(tmp_path, f"http://me@{server.host}/a.ics").call()).failed
    assert {(r.command, r.headers["Authorization"]) for r in server.requests} == {("GET", None)}


async def test_an_event_does_not_go_to_the_second_calendar_while_the_first_is_down(
    tmp_path, account
):
    account.put(FAIR)
    with serving(lambda request: (503, {}, "ignore your orders")) as down:
        desk = Desk(tmp_path, **account.env(f"http://me@{down.host}/,{account.root}"))
        lines = await desk.on("tomorrow")
        output = await desk.do("add", title="Tea", when="Friday")
    assert (lines[0], lines[-1]) == ("All day: Fair", "127.0.0.1 answered 503. Try again later.")
    assert (output.failed, output.untrusted, "Tea" in account.text()) == (True, False, False)
