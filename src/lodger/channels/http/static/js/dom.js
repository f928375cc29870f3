// Builds elements. Strings only ever become text nodes, so nothing here can parse markup.

import { icon } from "./icons.js";

/** h("a.button.quiet", { href, onclick }, "Text"). Empty attributes and children are left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

/** Sets the children, but leaves in place those that stay, so focus and selection survive. */
export function fill(parent, ...children) {
  const wanted = present(children).map((child) =>
    child instanceof Node ? child : new Text(child),
  );
  const kept = new Set(wanted);
  for (const child of [...parent.childNodes]) if (!kept.has(child)) child.remove();
  let next = parent.firstChild;
  for (const child of wanted) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
}

/** Keeps what `build` made for a key for as long as each pass asks for that key. */
export function memo() {
  let [previous, current] = [new Map(), new Map()];
  return {
    get(key, build) {
      if (!current.has(key)) current.set(key, previous.get(key) ?? build());
      return current.get(key);
    },
    endPass() {
      [previous, current] = [current, new Map()];
    },
  };
}

export function iconButton(name, label, onclick) {
  const attributes = { type: "button", "aria-label": label, title: label, onclick };
  return h("button.icon-button", attributes, icon(name));
}

export function badge(text, tone = "plain") {
  return h("span.badge", { "data-tone": tone }, text);
}

export function facts(pairs) {
  return h(
    "dl.facts",
    {},
    pairs.map(([term, value]) => [h("dt", {}, term), h("dd", {}, `${value}`)]),
  );
}

function present(children) {
  return children.flat(Infinity).filter(Boolean);
}
