// What the views beside the chat are made of.

import { fill, h } from "../dom.js";

export function panel(intro, ...content) {
  return h("div.scroller", {}, h("div.panel", {}, h("p.muted", {}, intro), content));
}

/** An element that shows `render(await load())`, and has `reload()`. */
export function loaded(load, render) {
  const element = h("div.stack", {}, h("p.empty", {}, "Loading…"));
  let [newest, shown] = [0, undefined];
  element.reload = async () => {
    const mine = ++newest;
    const result = await load().then(
      (data) => ({ data }),
      ({ message }) => ({ message }),
    );
    const fingerprint = JSON.stringify(result);
    if (mine !== newest || fingerprint === shown) return;
    shown = fingerprint;
    fill(
      element,
      result.message ? h("p.problem", { role: "alert" }, result.message) : render(result.data),
    );
  };
  element.reload();
  return element;
}

export function rows(items, row, whenEmpty) {
  return items.length ? h("ul.rows", {}, items.map(row)) : h("p.empty", {}, whenEmpty);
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
