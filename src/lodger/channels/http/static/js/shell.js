// The frame around every view: the sidebar or drawer, the title bar and the outage banner.

import { fill, h, iconButton } from "./dom.js";
import { listen } from "./live.js";
import { toasts } from "./toast.js";

const title = h("h1", { dir: "auto" });
const actions = h("div.actions");
const content = h("div.content");
const banner = h("p.banner", { role: "status", hidden: true }, "Can't reach lodger. Trying again…");
const menu = iconButton("menu", "Menu", () => setDrawer(true));
const menuCount = menu.appendChild(h("span.menu-count"));
const main = h("main", {}, h("header.bar", {}, menu, title, actions), banner, content);
let unread = 0;

export function buildShell(sidebar) {
  const scrim = h("div.scrim", { onclick: () => setDrawer(false) });
  fill(document.body, sidebar, scrim, main);
  sidebar.addEventListener("click", ({ target }) => target.closest("a") && setDrawer(false));
  sidebar.addEventListener("keydown", ({ key }) => key === "Escape" && setDrawer(false));
  addEventListener("resize", () => isNarrow() || setDrawer(false));
  listen(({ event }) => (banner.hidden = event.type !== "disconnected"));
}

export function setDrawer(wanted) {
  const open = wanted && isNarrow();
  if (open === main.inert) return;
  document.body.classList.toggle("drawer-open", open);
  main.inert = open;
  (open ? document.querySelector(".sidebar a") : menu).focus();
}

/** `heading` is text, or an element that holds it. */
export function setHeading(heading, ...buttons) {
  const text = heading.textContent ?? heading;
  fill(title, heading);
  fill(actions, buttons);
  nameTab();
}

/** In the tab's title, on the menu button and on an installed app's icon. */
export function setUnread(count) {
  unread = count;
  menuCount.textContent = count > 99 ? "99+" : count || "";
  menu.ariaDescription = count ? `${count} unread` : null;
  navigator.setAppBadge?.(count).catch(() => {});
  nameTab();
}

export function setContent(...children) {
  fill(content, children, toasts);
}

function nameTab() {
  document.title = `${unread ? `(${unread}) ` : ""}${title.textContent} · lodger`;
}

function isNarrow() {
  return menu.offsetParent !== null;
}
