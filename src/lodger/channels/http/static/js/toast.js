// Passing messages. They take room in the page's flow, so they can't lie over a control.

import { h, iconButton } from "./dom.js";

const SHOWN_MS = 8000;
const MOST = 2;
export const toasts = h("div.toasts", { "aria-live": "polite" });
const shown = new Map(); // by text, oldest first

/** The same words again replace the earlier ones. */
export function toast(text, { tone = "plain" } = {}) {
  const element = h(
    "div.toast",
    { "data-tone": tone, role: tone === "bad" ? "alert" : "status" },
    h("span", { dir: "auto" }, text),
    iconButton("close", "Dismiss", () => dismiss(text)),
  );
  dismiss(text);
  if (shown.size === MOST) dismiss(shown.keys().next().value);
  shown.set(text, element);
  setTimeout(() => shown.get(text) === element && dismiss(text), SHOWN_MS);
  // A failure must be seen, so it goes into whatever lies over the page.
  const dialog = tone === "bad" && [...document.querySelectorAll("dialog[open]")].at(-1);
  const drawer = tone === "bad" && document.querySelector(".drawer-open .sidebar");
  (dialog || drawer || toasts).append(element);
  if (dialog)
    dialog.addEventListener("close", () => shown.get(text) === element && toasts.append(element));
  if (dialog || drawer) element.scrollIntoView({ block: "nearest" });
}

function dismiss(text) {
  shown.get(text)?.remove();
  shown.delete(text);
}
