// The recent conversations and waiting approvals, kept fresh, and which conversations are unread.

import { api } from "./api.js";
import { listen } from "./live.js";

const POLL_MS = 5000; // a terminal beside the server sends no events
const PAGE = 50;
const SEEN = "lodger.seen";
const CHANGES = new Set(["connected", "started", "asking", "answered", "done"]);

export const overview = { conversations: [], approvals: [], hasMore: false };
const changes = new EventTarget();
let [limit, timer, newest] = [PAGE, null, 0];

export function onOverview(listener, signal) {
  changes.addEventListener("change", listener, { signal });
}

export function keepFresh() {
  listen(
    ({ event }) => CHANGES.has(event.type) && refreshSoon(event.type === "connected" ? 0 : 400),
  );
  setInterval(() => document.hidden || refreshSoon(), POLL_MS);
  document.addEventListener("visibilitychange", () => refreshSoon());
}

/** A burst of calls makes one request. */
export function refreshSoon(delay = 0) {
  timer ??= setTimeout(() => refresh().catch(() => {}), delay); // the banner tells of an outage
}

export function showMore() {
  limit += PAGE;
  refreshSoon();
}

export function isUnread({ id, updated }) {
  const seen = readSeen();
  return "" in seen && updated > (seen[id] ?? seen[""]);
}

export function markSeen(id, updated) {
  const seen = readSeen();
  if (seen[id] === updated) return;
  localStorage.setItem(SEEN, JSON.stringify({ ...seen, [id]: updated }));
  changes.dispatchEvent(new Event("change"));
}

async function refresh() {
  timer = null;
  const mine = ++newest;
  const [conversations, approvals] = await Promise.all([
    api("GET", `api/conversations?limit=${limit}`),
    api("GET", "api/approvals"),
  ]);
  if (mine !== newest) return;
  Object.assign(overview, { conversations, approvals, hasMore: conversations.length === limit });
  // Under the empty name stands the newest change at this browser's first visit.
  if (!("" in readSeen())) markSeen("", conversations[0]?.updated ?? "");
  changes.dispatchEvent(new Event("change"));
}

function readSeen() {
  return Object.assign(Object.create(null), JSON.parse(localStorage.getItem(SEEN)));
}
