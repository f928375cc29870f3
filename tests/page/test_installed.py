"""The page as an installed app below a proxy's prefix: its service worker and notifications."""

import json
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.page.steps import box, button
from tests.support import eventually, needs
from tests.support.browser import FLAGS
from tests.support.home import Home
from tests.support.model_server import ModelServer
from tests.support.prefix_proxy import PrefixProxy
from tests.support.push_service import PushService
from tests.support.server import Served

ONLY_LOOPBACK = (
    "--host-resolver-rules=MAP lodger.example 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
)
# Chromium would subscribe at its maker's service, so this stands in for those two calls.
PUSH_MANAGER = """
  const made = %s;
  const unsubscribe = async () => localStorage.removeItem("subscribed");
  const subscription = { ...made, toJSON: () => made, unsubscribe };
  if (globalThis.PushManager) Object.assign(PushManager.prototype, {
    getSubscription: async () => (localStorage.subscribed ? subscription : null),
    subscribe: async (options) => {
      localStorage.subscribed = options.applicationServerKey;
      return subscription;
    },
  });
"""
AS_IPHONE = """
  delete ServiceWorkerRegistration.prototype.pushManager;
  Object.defineProperty(navigator, "userAgent", { value: "Mozilla/5.0 (iPhone)" });
  Object.defineProperty(navigator, "maxTouchPoints", { value: 5 });
"""
TAP_REMINDER = """async () => {
  const notification = (await registration.getNotifications()).find((n) => n.title === "Reminder");
  const tap = new NotificationEvent("notificationclick", { notification });
  dispatchEvent(Object.assign(tap, { waitUntil: (work) => work.catch(() => {}) }));
}"""
# Asking Chromium for the list while a notification is on its way can make it lose that one.
COUNT_SHOWN = """() => {
  const show = registration.showNotification.bind(registration);
  self.shown = 0;
  registration.showNotification = (...given) => show(...given).then(() => self.shown++);
}"""
SHOWN = """async () => (await (await navigator.serviceWorker.ready).getNotifications())
  .map(({ title, body, data }) => [title, body, data])"""


@pytest.fixture(scope="module")
def service():
    with PushService() as service:
        yield service


@pytest.fixture(scope="module")
def server(tmp_path_factory, service):
    folder = tmp_path_factory.mktemp("installed")
    with ModelServer() as model, closing(Home(folder, **model.env())) as home:
        home.set(rate_limit=0, fetch_allow=service.host, allowed_hosts="lodger.example")
        with Served(home) as server:
            yield server
    assert "Traceback" not in server.log


@pytest.fixture
def proxy(server):
    with PrefixProxy(server.port) as proxy:
        yield proxy


@pytest.fixture
def device(service):
    return service.new_device()


@pytest.fixture
def page(browser, tmp_path, device):
    """With a profile on disk, since a private window can be neither installed nor notified."""
    options = {"executable_path": needs("chromium"), "args": [*FLAGS, ONLY_LOOPBACK]}
    faults = []
    with browser.browser_type.launch_persistent_context(tmp_path, **options) as context:
        context.add_init_script(PUSH_MANAGER % json.dumps(device.subscription))
        context.on("weberror", lambda fault: faults.append(str(fault.error)))
        yield context.pages[0]
    assert faults == []


def sign_in(page, server, url, place="#/inbox"):
    page.goto(f"{url}#{server.post('/api/sign-in-links')['url'].partition('#')[2]}")
    expect(box(page)).to_be_visible()
    page.evaluate("(place) => (location.hash = place)", place)


def switch(page):
    return page.get_by_role("region", name="Notifications")


def test_it_is_installable_never_stale_and_says_when_the_server_is_away(server, proxy, page):
    sign_in(page, server, proxy.url)
    eventually(lambda: page.evaluate("!!navigator.serviceWorker.controller"))
    devtools = page.context.new_cdp_session(page)
    assert devtools.send("Page.getInstallabilityErrors")["installabilityErrors"] == []
    found = devtools.send("Page.getAppManifest")
    assert found["errors"] == []
    assert found["manifest"]["startUrl"] == found["manifest"]["scope"] == proxy.url

    proxy.additions = {"/": b"<html data-new>", "/static/js/dom.js": b"window.upgraded = 1;"}
    page.goto("about:blank")
    page.goto(f"{proxy.url}#/inbox")
    expect(switch(page)).to_be_visible()
    assert page.evaluate("window.upgraded") == 1
    expect(page.locator("html[data-new]")).to_be_attached()
    for outage in ("bad gateway", "no answer"):
        proxy.outage = outage
        assert not page.evaluate("fetch('api/inbox').then((answer) => answer.ok, () => false)")
        page.reload()
        expect(page.get_by_role("heading")).to_have_text("Can't reach lodger")
        proxy.outage = ""
        expect(page.get_by_role("heading", name="Inbox")).to_be_visible()
    assert page.evaluate("caches.keys()") == []
    assert set(proxy.strays) <= {"/favicon.ico"}


def test_a_reminder_reaches_the_service_worker_while_the_page_is_closed(
    server, proxy, page, device
):
    page.context.grant_permissions(["notifications"])
    sign_in(page, server, proxy.url)
    button(switch(page), "Turn on").click()
    button(switch(page), "Send a test").click()
    expect(page.get_by_text("took the test")).to_be_visible()
    (test,) = device.received
    assert test.sender_key == page.evaluate("localStorage.subscribed")

    devtools, registrations = page.context.new_cdp_session(page), []
    devtools.on(
        "ServiceWorker.workerRegistrationUpdated",
        lambda e: registrations.extend(e["registrations"]),
    )
    devtools.send("ServiceWorker.enable")
    page.goto(f"{proxy.url}health")
    made = server.post(
        "/api/schedules", when="in 3 hours", task="shut the *hens* in", kind="reminder"
    )
    server.post(f"/api/schedules/{made['id']}/run")
    (pushed,) = eventually(lambda: device.received[1:])
    worker = eventually(lambda: page.evaluate("1") and registrations)[0]
    (script,) = page.context.service_workers
    script.evaluate(COUNT_SHOWN)
    for number, data in enumerate((json.dumps(pushed.message), "not JSON"), 1):
        to = {"origin": proxy.origin, "registrationId": worker["registrationId"]}
        devtools.send("ServiceWorker.deliverPushMessage", to | {"data": data})
        eventually(lambda number=number: script.evaluate("self.shown") == number)
    assert sorted(page.evaluate(SHOWN)) == [
        ["Reminder", "shut the hens in", pushed.message["place"]],
        ["lodger", "Something is in your inbox.", "#/inbox"],
    ]

    page.goto(f"{proxy.url}#/memory")
    expect(page.get_by_role("heading", name="Memory", level=1)).to_be_visible()
    script.evaluate(TAP_REMINDER)
    expect(page.get_by_role("log")).to_contain_text("shut the hens in")
    eventually(lambda: page.evaluate(SHOWN) == [])
    page.get_by_role("link", name="Inbox").click()
    device.status = 500
    button(switch(page), "Send a test").click()
    expect(switch(page)).to_contain_text("did not go out")
    button(switch(page), "Turn off").click()
    expect(button(switch(page), "Turn on")).to_be_visible()
    assert page.evaluate("localStorage.subscribed") is None


def test_they_come_back_after_a_lapsed_sign_in_but_not_after_signing_out(server, page, device):
    page.context.grant_permissions(["notifications"])
    sign_in(page, server, f"{server.url}/")
    button(switch(page), "Turn on").click()
    expect(button(switch(page), "Turn off")).to_be_visible()
    key = page.evaluate("localStorage['lodger.key']")
    server.http.post("/api/sign-out", headers={"Authorization": f"Bearer {key}"})
    page.get_by_label("Token").fill(server.token)
    page.keyboard.press("Enter")
    expect(button(switch(page), "Turn off")).to_be_visible()
    button(page, "Sign out").click()
    page.get_by_label("Token").fill(server.token)
    page.keyboard.press("Enter")
    expect(button(switch(page), "Turn on")).to_be_visible()


def test_it_explains_why_a_browser_cannot_have_them(server, page):
    def explains(words):
        expect(switch(page)).to_contain_text(words)
        expect(switch(page).get_by_role("button")).to_have_count(0)

    sign_in(page, server, f"http://lodger.example:{server.port}/")
    explains("plain HTTP")
    page.context.grant_permissions([], origin=server.url)  # all others are then denied
    sign_in(page, server, f"{server.url}/")
    explains("blocked for this page")
    page.add_init_script(AS_IPHONE)
    page.reload()
    explains("Add to Home Screen")
