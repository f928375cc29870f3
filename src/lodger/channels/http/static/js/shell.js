// The frame around every view: the sidebar or drawer, the title bar and the outage banner.

import { fill, h, iconButton } from "./dom.js";
import { listen } from "./live.js";
import { toasts } from "./toast.js";

const title = h("h1", { dir: "auto" });
const actions = h("div.actions");
const content = h("div.content");
const banner = h("p.banner", { role: "status", hidden: true }, "Can't reach lodger. Trying again…");
const menu = iconButton("menu", "Menu", () => setDrawer(true));
const main = h("main", {}, h("header.bar", {}, menu, title, actions), banner, content);

export function buildShell(sidebar) {
  const scrim = h("div.scrim", { onclick: () => setDrawer(false) });
  fill(document.body, sidebar, scrim, main, toasts);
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

export function setHeading(text, ...buttons) {
  title.textContent = text;
  document.title = `${text} · lodger`;
  fill(actions, buttons);
}

export function setContent(...children) {
  fill(content, children);
}

function isNarrow() {
  return menu.offsetParent !== null;
}
