// The conversation list, its search, and the links to the other views.

import { signOut } from "./api.js";
import { badge, fill, h, iconButton, memo } from "./dom.js";
import { chatLink, period } from "./format.js";
import { icon } from "./icons.js";
import { isUnread, onOverview, overview, showMore } from "./overview.js";
import { searchBox } from "./search-box.js";
import { SearchResults } from "./search-results.js";
import { toggleTheme } from "./theme.js";

const list = h("nav.conversations", { "aria-label": "Conversations" });
const waiting = h("span");
const more = h("button.more", { onclick: showMore }, "Show more");
const rows = memo();
const results = new SearchResults(render);

export function buildSidebar(views, name) {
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
    searchBox("Search conversations", search),
    list,
    h("nav.views", { "aria-label": "Views" }, Object.entries(views).map(viewLink)),
  );
  onOverview(render);
  onOverview(() => results.refresh());
  return sidebar;
}

export function markCurrent() {
  for (const link of document.querySelectorAll(".sidebar nav a")) {
    const href = link.getAttribute("href");
    const isCurrent = link.matches(".hit-title") ? href === location.hash : isWithin(href);
    link.ariaCurrent = isCurrent ? "page" : null;
  }
}

function isWithin(href) {
  return `${location.hash}/`.startsWith(`${href}/`);
}

function viewLink([name, view]) {
  return h(
    "a",
    { href: `#/${name}`, title: view.title },
    icon(view.icon),
    h("span.line", {}, view.title),
    h("span.count", {}, name === "approvals" ? waiting : view.badge),
  );
}

async function search(words) {
  await results.search(words);
  list.scrollTop = 0;
}

function render() {
  const count = overview.approvals.length;
  fill(waiting, count && badge(`${count}`, "warn"));
  fill(list, results.isShown ? results.rows() : conversationRows());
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
  return !isWithin(chatLink(conversation.id)) && isUnread(conversation) ? "unread" : "";
}
