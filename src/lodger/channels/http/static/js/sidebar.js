// The conversation list, its search, and the links to the other views.

import { api, path, signOut } from "./api.js";
import { badge, fill, h, iconButton, memo } from "./dom.js";
import { chatLink, period } from "./format.js";
import { icon } from "./icons.js";
import { isUnread, onOverview, overview, showMore } from "./overview.js";
import { searchBox } from "./search-box.js";
import { toggleTheme } from "./theme.js";

const list = h("nav.conversations", { "aria-label": "Conversations" });
const waiting = h("span");
const more = h("button.more", { onclick: showMore }, "Show more");
const rows = memo();
let hits = null; // null while nothing is searched for

export function buildSidebar(views, name) {
  const link = ([name, view]) =>
    h("a", { href: `#/${name}` }, icon(view.icon), view.title, name === "approvals" && waiting);
  const sidebar = h(
    "aside.sidebar",
    {},
    h(
      "header",
      {},
      h("span.brand", {}, h("img", { src: "static/logo.svg", alt: "" }), name),
      iconButton("moon", "Switch between light and dark", toggleTheme),
      iconButton("exit", "Sign out", signOut),
    ),
    h("a.button", { href: "#/", title: "Ctrl+Shift+O" }, icon("plus"), "New chat"),
    searchBox("Search conversations", find, (found) => ((hits = found), render())),
    list,
    h("nav.views", { "aria-label": "Views" }, Object.entries(views).map(link)),
  );
  onOverview(render);
  return sidebar;
}

export function markCurrent() {
  for (const link of document.querySelectorAll(".sidebar nav a")) {
    link.ariaCurrent = link.getAttribute("href") === location.hash ? "page" : null;
  }
}

function find(words) {
  return words ? api("GET", path`api/search?q=${words}`) : null;
}

function render() {
  const count = overview.approvals.length;
  fill(waiting, count && badge(`${count}`, "warn"));
  fill(list, hits ? hitRows() : conversationRows());
  rows.endPass();
  markCurrent();
}

function conversationRows() {
  if (!overview.conversations.length) return h("p.muted", {}, "No conversations yet.");
  const listed = overview.conversations.map((conversation) => {
    const [when, state] = [period(conversation.updated), stateOf(conversation)];
    const { id, title } = conversation;
    const dot = () =>
      state && h("span.dot", { "data-state": state, role: "img", "aria-label": state });
    const row = () =>
      h("a", { href: chatLink(id) }, h("span.line", { dir: "auto" }, title || id), dot());
    return [rows.get(when, () => h("h2", {}, when)), rows.get([id, title, state].join("/"), row)];
  });
  return [...new Set(listed.flat()), overview.hasMore && more];
}

function stateOf(conversation) {
  if (overview.approvals.some(({ sessionId }) => sessionId === conversation.id)) return "waiting";
  if (conversation.busy) return "working";
  return location.hash !== chatLink(conversation.id) && isUnread(conversation) ? "unread" : "";
}

function hitRows() {
  if (!hits.length) return h("p.muted", {}, "Nothing matches.");
  const firstOfEach = hits.filter(
    (hit) => hit === hits.find(({ sessionId }) => sessionId === hit.sessionId),
  );
  return firstOfEach.map((hit) =>
    rows.get(hit, () =>
      h(
        "a.hit",
        { href: chatLink(hit.sessionId) },
        h("span.line", {}, hit.title || hit.sessionId),
        h("small", {}, hit.snippet),
      ),
    ),
  );
}
