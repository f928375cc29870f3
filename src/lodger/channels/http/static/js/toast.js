// Passing messages in a corner of the page.

import { h, iconButton } from "./dom.js";
import { icon } from "./icons.js";

const SHOWN_MS = 8000;
export const toasts = h("div.toasts", { "aria-live": "polite" });

addEventListener("hashchange", () => {
  for (const link of toasts.querySelectorAll("a"))
    if (link.hash === location.hash) link.parentNode.remove();
});

/** One with a link waits to be dismissed: it may be a reminder. */
export function toast(text, { tone = "plain", href } = {}) {
  const dismiss = () => element.remove();
  const element = h(
    "div.toast",
    { "data-tone": tone, role: tone === "bad" ? "alert" : "status" },
    href && icon("bell"),
    href ? h("a", { href }, text) : h("span", {}, text),
    iconButton("close", "Dismiss", dismiss),
  );
  toasts.append(element);
  if (!href) setTimeout(dismiss, SHOWN_MS);
  return element;
}
