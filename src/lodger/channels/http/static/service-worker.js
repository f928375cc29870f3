// Shows notifications, and says so when the server is away. It stores nothing, so no page, script
// or answer can ever be stale. Every address is relative to its scope, which may be a proxy's prefix.

const HOME = registration.scope;
const PROXY_FAILURES = [502, 503, 504];

addEventListener("install", () => skipWaiting());
addEventListener("activate", (event) => event.waitUntil(clients.claim()));
addEventListener("fetch", (event) => {
  if (event.request.mode === "navigate" && isPage(event.request.url))
    event.respondWith(pageOrApology(event.request));
});
addEventListener("push", (event) => event.waitUntil(notify(read(event.data))));
addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(goTo(event.notification.data));
});

function isPage(url) {
  return url.split(/[?#]/)[0] === HOME;
}

async function pageOrApology(request) {
  const response = await fetch(request).catch(() => null);
  return response && !PROXY_FAILURES.includes(response.status) ? response : apology();
}

function apology() {
  const nonce = crypto.randomUUID();
  const page = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Can't reach lodger</title>
<style nonce="${nonce}">
  body { display: grid; place-content: center; min-height: 100dvh; margin: 0; font: 1rem/1.55 system-ui, sans-serif; }
  main { max-width: 26rem; padding: 1.5rem; }
  h1 { font-size: 1.3rem; }
</style>
<main>
  <h1>Can't reach lodger</h1>
  <p>This device is offline, or the server isn't running. On the server, <code>lodger status</code> tells which.</p>
  <p>This page opens by itself as soon as the server answers.</p>
</main>
<script nonce="${nonce}">
  setInterval(() => fetch("./").then((answer) => answer.ok && location.reload(), () => {}), 2000);
</script>`;
  const policy = `default-src 'none'; connect-src 'self'; script-src 'nonce-${nonce}'; style-src 'nonce-${nonce}'`;
  const headers = { "Content-Type": "text/html; charset=utf-8", "Content-Security-Policy": policy };
  return new Response(page, { status: 503, headers });
}

/** Browsers end a subscription whose push shows nothing, so even an unreadable one shows. */
function read(data) {
  const plain = { title: "lodger", body: "Something is in your inbox.", place: "#/inbox" };
  try {
    return { ...plain, ...data.json() };
  } catch {
    return plain;
  }
}

async function notify({ title, body, place, tag, unread }) {
  const pictures = { icon: "static/icons/192.png", badge: "static/icons/badge.png" };
  await registration.showNotification(title, { body, tag, data: place, ...pictures });
  if (unread) await navigator.setAppBadge?.(unread).catch(() => {});
}

async function goTo(place) {
  const hash = `${place}`.startsWith("#/") ? place : "#/inbox";
  const open = (await clients.matchAll({ type: "window" })).find(({ url }) => isPage(url));
  if (!open) return clients.openWindow(HOME + hash);
  open.postMessage({ hash }); // navigating it would lose an upload in progress
  return open.focus();
}
