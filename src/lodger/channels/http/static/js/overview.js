// The recent conversations, the waiting approvals and what is unread, kept fresh.

import { api } from "./api.js";
import { listen } from "./live.js";

const POLL_MS = 5000; // a terminal beside the server sends no events, and nor does another device
const HIDDEN_POLL_MS = 60_000; // for the count in the tab's title
const PAGE = 50;
const CHANGES = new Set(["connected", "started", "asking", "answered", "done"]);

/** Of the inbox's `items`, it has only the newest unread one. */
export const overview = {
  conversations: [],
  approvals: [],
  hasMore: false,
  inbox: { unread: 0, failed: 0, kinds: {}, sessionIds: [], items: [] },
};
const changes = new EventTarget();
let [limit, timer, started, shown] = [PAGE, null, 0, 0];

export function onOverview(listener, signal) {
  changes.addEventListener("change", listener, { signal });
}

export function keepFresh() {
  listen(
    ({ event }) => CHANGES.has(event.type) && refreshSoon(event.type === "connected" ? 0 : 400),
  );
  setInterval(() => document.hidden || refreshSoon(), POLL_MS);
  setInterval(() => document.hidden && refreshSoon(), HIDDEN_POLL_MS);
  document.addEventListener("visibilitychange", () => refreshSoon());
  for (const type of ["focus", "hashchange"])
    addEventListener(type, () => overview.inbox.unread && refreshSoon());
}

/** A burst of calls makes one request. */
export function refreshSoon(delay = 0) {
  timer ??= setTimeout(() => refresh().catch(() => {}), delay); // the banner tells of an outage
}

export function showMore() {
  limit += PAGE;
  refreshSoon();
}

export function isUnread({ id }) {
  return overview.inbox.sessionIds.includes(id);
}

/** `which` is any of { ids, sessionId, kind, upTo }. */
export async function markRead(which) {
  await api("POST", "api/inbox/read", which);
  refreshSoon();
}

async function refresh() {
  timer = null;
  const mine = ++started;
  const [conversations, approvals, inbox] = await Promise.all([
    api("GET", `api/conversations?limit=${limit}`),
    api("GET", "api/approvals"),
    unreadElsewhere(),
  ]);
  if (mine < shown) return;
  shown = mine;
  const hasMore = conversations.length === limit;
  Object.assign(overview, { conversations, approvals, hasMore, inbox });
  changes.dispatchEvent(new Event("change"));
}

/** What is before the person's eyes is read first, so that it is never announced. */
async function unreadElsewhere() {
  const load = () => api("GET", "api/inbox?unread=true&limit=1");
  const inbox = await load();
  const seen = inSight(inbox);
  if (!seen) return inbox;
  await api("POST", "api/inbox/read", { ...seen, upTo: inbox.items[0].id });
  return load();
}

function inSight({ items, kinds, sessionIds }) {
  if (!items.length || document.hidden || !document.hasFocus()) return null;
  const [, view, id = ""] = location.hash.split("/");
  if (view === "approvals") return kinds.question && { kind: "question" };
  const sessionId = view === "chat" && sessionIds.find((each) => each === decodeURIComponent(id));
  return sessionId && { sessionId };
}
