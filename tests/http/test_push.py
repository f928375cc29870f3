"""Web Push, against a push service on loopback or a stand-in transport."""

from contextlib import closing

import httpx2
import pytest

from lodger.app import App
from lodger.channels.http.site import Site
from lodger.channels.push.courier import PushCourier
from lodger.channels.push.keys import PRIVATE
from lodger.channels.push.message import trial_message
from lodger.channels.push.sender import PushSender
from lodger.core.errors import LodgerError, UsageError
from lodger.service.inbox import Filing
from lodger.store.subscriptions import MOST_BROWSERS, PushSubscription
from lodger.tools.web.fetch import Fetcher
from tests.support import eventually
from tests.support.home import Clock, Home
from tests.support.model_server import ModelServer
from tests.support.push_service import Device, PushService
from tests.support.server import Served

PUBLIC_ADDRESS = "93.184.216.34"


@pytest.fixture(scope="module")
def service():
    with PushService() as service:
        yield service


@pytest.fixture(scope="module")
def server(tmp_path_factory, service):
    folder = tmp_path_factory.mktemp("push")
    with ModelServer() as model, closing(Home(folder, **model.env())) as home:
        home.set(rate_limit=0, offline="true", fetch_allow=service.host)
        with Served(home) as server:
            yield server
    assert "Traceback" not in server.log


def signed_in(server, secret=None):
    key = server.post("/api/sign-in", secret=secret or server.token)["key"]
    return {"Authorization": f"Bearer {key}"}


@pytest.fixture
def subscribe(server, service):
    """A new browser with notifications on. Its `headers` carry its key."""
    devices = []

    def subscribe():
        devices.append(device := service.new_device())
        device.headers = signed_in(server)
        put(server, device.subscription, device.headers).raise_for_status()
        return device

    yield subscribe
    for device in devices:
        server.http.post("/api/sign-out", headers=device.headers)


def put(server, subscription, headers=None):
    return server.http.put("/api/push/subscription", json=subscription, headers=headers)


def state_of(server, device):
    return server.http.get("/api/push", headers=device.headers).json()


def remind(server, task, **fields):
    made = server.post("/api/schedules", when="in 3 hours", task=task, kind="reminder", **fields)
    server.post(f"/api/schedules/{made['id']}/run")


def wait_until_sent(server):
    eventually(lambda: server.get("/api/status")["outbox"] == 0)


def stored(device, sign_in="a browser", created=0):
    keys = device.subscription["keys"]
    contact = "mailto:a@example.org"
    return PushSubscription(device.endpoint, *keys.values(), sign_in, contact, created)


async def test_a_reminder_arrives_encrypted_and_signed_and_the_key_stays_secret(server, subscribe):
    assert server.get("/api/push")["publicKey"] == ""
    key = server.post("/api/push/key")["publicKey"]
    phone, tablet = subscribe(), subscribe()
    remind(server, "feed the **hens**")
    for device in (phone, tablet):
        (pushed,) = eventually(lambda device=device: device.received)
        assert pushed.message["body"] == "feed the hens"
        assert pushed.message["place"].startswith("#/chat/")
        assert pushed.sender_key == key == server.post("/api/push/key")["publicKey"]
        assert b"hens" not in pushed.body
    async with App(server.home.settings) as app:
        private = app.store.state.get(PRIVATE)
    assert private not in server.log + str(state_of(server, phone))
    assert private not in str(server.chat(f"Is {private} a word?"))


def test_none_is_lost_to_a_failing_service_and_a_crash(server, subscribe):
    phone = subscribe()
    phone.status = 503
    remind(server, "bring in the washing")
    assert "503" in eventually(lambda: state_of(server, phone)["problem"])
    server.kill()
    phone.status = 201
    server.start()
    wait_until_sent(server)
    assert phone.bodies == ["bring in the washing"]
    assert state_of(server, phone)["problem"] == ""


@pytest.mark.parametrize(
    ("status", "stays"), [(404, False), (410, False), (403, True), (307, True)]
)
def test_a_refusal_is_told_and_a_browser_that_is_gone_is_dropped(server, subscribe, status, stays):
    phone = subscribe()
    phone.status = status
    answer = server.http.post("/api/push/test", headers=phone.headers)
    assert (answer.status_code, answer.json()["error"]["code"]) == (502, "push_failed")
    state = state_of(server, phone)
    assert bool(state["endpoint"]) == (str(status) in state["problem"]) == stays


def test_signing_out_or_a_new_token_ends_them(server, subscribe):
    signed_out, old = subscribe(), subscribe()
    server.http.post("/api/sign-out", headers=signed_out.headers)
    remind(server, "before")
    wait_until_sent(server)
    server.stop()
    server.home.set(token="another-token-0123456789abcdef")
    server.start()
    new = subscribe()
    remind(server, "after")
    wait_until_sent(server)
    assert signed_out.tries == 0
    assert (old.bodies, new.bodies) == (["before"], ["after"])


def test_a_member_has_their_own_and_bad_input_is_explained(server, subscribe, service):
    member = signed_in(server, server.post("/api/people", name="Ana")["token"])
    theirs = server.http.post("/api/push/key", headers=member).json()
    assert theirs["publicKey"] != server.post("/api/push/key")["publicKey"]
    assert server.http.post("/api/push/test", headers=member).status_code == 409
    good = service.new_device().subscription
    assert "offline" in put(server, good, member).text  # LODGER_FETCH_ALLOW is the owner's
    for change, why in [
        ({"keys": good["keys"] | {"p256dh": "é"}}, "not a browser's keys"),
        ({"keys": good["keys"] | {"auth": "short"}}, "not a browser's keys"),
        ({"endpoint": "file:///etc/hostname"}, "not a web address"),
    ]:
        answer = put(server, good | change)
        assert answer.status_code == 400
        assert why in answer.json()["error"]["message"]


async def deliver_all(app):
    for parcel in app.store.parcels.heads():
        await PushCourier(app, lambda *_: True).deliver(parcel, lambda _: None)
        app.store.parcels.remove(parcel.id)


async def test_twenty_are_one_notification_and_what_was_read_is_not_sent(home, service):
    home.set(fetch_allow=service.host)
    phone = service.new_device()
    async with App(home.settings) as app:
        app.store.subscriptions.add(stored(phone))
        app.service.notify("seen", "", "read at the desk")
        app.store.inbox.mark_read()
        await deliver_all(app)
        app.service.notify("chat", "", "for another place", filing=Filing(push=False))
        assert phone.tries == app.store.parcels.count() == 0
        for number in range(21):
            app.service.notify(f"r{number}", "", f"pill {number}", filing=Filing("reminder"))
        app.store.inbox.mark_read(session_id="r0")
        await deliver_all(app)
        assert app.store.parcels.count() == 0
        app.service.notify("\N{CHICKEN}" * 128, "", "\N{CHICKEN}" * 9000, "model_error")
        await deliver_all(app)
    merged, longest = (each.message for each in phone.received)
    assert (merged["title"], merged["place"], merged["unread"]) == ("20 reminders", "#/inbox", 21)
    assert merged["body"].startswith("pill 1\npill 2\n")
    assert longest["title"] == "Something failed"


async def test_a_browser_has_one_subscription_and_a_person_a_bounded_number(home):
    async with App(home.settings, Clock()) as app:
        for number in range(MOST_BROWSERS + 3):
            device = Device(f"https://push.test/{number}")
            app.store.subscriptions.add(stored(device, f"browser {max(number, 1)}", number))
        assert [each.created for each in app.store.subscriptions.all()] == [*range(3, 23)]


async def test_a_members_sign_in_ends_with_their_new_token_or_in_time(home):
    clock = Clock()
    async with App(home.settings, clock) as owner:
        site, person = Site(owner, "", 0), owner.store.people.add("Ana")
        ana = owner.household.app_of(person)

        def sign_in():
            key = site.credentials.sign_in(owner.store.people.new_token(person.id))
            return site.credentials.mark_of(key)

        old, new = sign_in(), sign_in()
        assert [site.is_signed_in(ana, mark) for mark in (old, new)] == [False, True]
        clock.now += 91 * 86400
        assert not site.is_signed_in(ana, new)


class StandIns:
    """A resolver and a transport that reach nothing."""

    def __init__(self, address):
        self.address, self.looked_up, self.sent = address, [], []

    def fetcher(self, **options):
        transport = httpx2.MockTransport(self._answer)
        return Fetcher(resolver=self._resolve, transport=lambda _: transport, **options)

    async def _resolve(self, host):
        self.looked_up.append(host)
        return [self.address]

    def _answer(self, request):
        self.sent.append(request)
        return httpx2.Response(201)


@pytest.mark.parametrize(
    ("endpoint", "address", "offline", "why"),
    [
        ("https://push.test/a", "192.168.1.1", False, "private or local"),
        ("https://127.0.0.1/a", PUBLIC_ADDRESS, False, "private or local"),
        ("http://push.test/a", PUBLIC_ADDRESS, False, "must use https"),
        ("https://push.test/a", PUBLIC_ADDRESS, True, "LODGER_OFFLINE"),
    ],
)
async def test_the_address_guard_holds_at_both_ends(home, endpoint, address, offline, why):
    network = StandIns(address)
    async with App(home.settings) as app:
        sender = PushSender(app, network.fetcher(offline=offline))
        with pytest.raises(UsageError, match=why):
            await sender.check(endpoint)
        with pytest.raises(LodgerError, match=why):
            await sender.send(stored(Device(endpoint)), trial_message(0))
    assert network.sent == []
    assert not (offline and network.looked_up)


async def test_it_connects_to_the_address_that_was_checked(home):
    network, phone = StandIns(PUBLIC_ADDRESS), Device("https://push.test/a?b=c")
    async with App(home.settings) as app:
        await PushSender(app, network.fetcher()).send(stored(phone), trial_message(0))
    (request,) = network.sent
    assert str(request.url) == f"https://{PUBLIC_ADDRESS}/a?b=c"
    assert request.headers["Host"] == request.extensions["sni_hostname"] == "push.test"
    phone.take(request.headers, request.content)
    assert phone.bodies == ["Notifications work on this device."]
