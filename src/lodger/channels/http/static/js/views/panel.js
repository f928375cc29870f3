// What the views beside the chat are made of.

import { h } from "../dom.js";
import { moment } from "../format.js";
import { listen } from "../live.js";
import { redraw, standsFor } from "./redraw.js";

const PATIENCE_MS = 10_000;
const RETRY_SECONDS = 5;
const CHANGES = new Set(["asking", "answered", "done"]);

export function panel(intro, ...content) {
  return h("div.scroller", {}, h("div.panel", {}, h("p.muted", {}, intro), content));
}

/**
 * An element that shows `render(await load())`, and has `reload()` for after a change.
 * While it is on the page it reloads by itself, `every` so many seconds.
 */
export function loaded(load, render, { every = 5 } = {}) {
  const note = h("p.stale", { role: "status" });
  const content = h("div.stack", {}, h("p.empty", {}, "Loading…"));
  const element = h("div.stack", {}, note, content);
  const left = new AbortController();
  let [newest, isLoading, timer, shown, freshAt] = [0, false, undefined, undefined, undefined];

  async function refresh(politely) {
    const mine = ++newest;
    clearTimeout(timer);
    isLoading = true;
    timer = setTimeout(() => warn("lodger is slow to answer."), PATIENCE_MS);
    const { data, error } = await load().then(
      (data) => ({ data }),
      (error) => ({ error }),
    );
    if (mine !== newest) return;
    clearTimeout(timer);
    isLoading = false;
    timer = setTimeout(poll, 1000 * (error ? Math.min(every, RETRY_SECONDS) : every));
    if (!error) show(data, politely);
    else if (freshAt && (!error.status || error.status >= 500)) warn(error.message);
    else {
      [shown, freshAt] = [undefined, undefined];
      say("");
      redraw(content, h("p.problem", { role: "alert" }, error.message));
    }
  }

  function show(data, politely) {
    const fingerprint = JSON.stringify(data);
    if (fingerprint !== shown && !redraw(content, render(data), politely))
      return warn("It is held still while you select or type.");
    [shown, freshAt] = [fingerprint, Date.now()];
    say("");
  }

  function warn(why) {
    if (freshAt) say(`This is from ${moment(freshAt / 1000)} and may be out of date. ${why}`);
  }

  function say(text) {
    if (note.textContent !== text) note.textContent = text;
  }

  function poll() {
    if (!element.isConnected) left.abort();
    else if (!document.hidden && !isLoading) refresh(true);
  }

  function hear({ event }) {
    if (!element.isConnected) left.abort();
    else if (event.type === "disconnected") warn("Can't reach lodger.");
    else if (event.type === "connected" && note.textContent) refresh(true);
    else if (CHANGES.has(event.type) && every <= RETRY_SECONDS) poll();
  }

  document.addEventListener("visibilitychange", poll, { signal: left.signal });
  listen(hear, left.signal);
  element.reload = () => refresh(false);
  element.reload();
  return element;
}

export function rows(items, row, whenEmpty) {
  const listed = items.map((item, index) => standsFor(row(item, index), item));
  return items.length ? h("ul.rows", {}, listed) : h("p.empty", {}, whenEmpty);
}

export function row(title, details, ...actions) {
  const text = h(
    "div.row-text",
    {},
    h("div.row-title", { dir: "auto" }, title),
    h("div.row-details", {}, details),
  );
  return h("li", {}, text, h("div.actions", {}, actions));
}

/** The server's messages put commands between backticks. */
export function withCode(text) {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", {}, part) : part));
}
