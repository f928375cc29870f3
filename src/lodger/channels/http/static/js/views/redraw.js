// Brings what is on the screen up to date, and leaves alone every part that has not changed.

import { fill } from "../dom.js";

const CONTAINERS = "ul.rows, dl.facts, table, tbody";
const CONTROLS = "button, input, textarea, select";
const items = new WeakMap();

/** Says which item an element stands for. Two may look alike, and yet act on different things. */
export function standsFor(element, item) {
  if (element instanceof Element)
    items.set(element, { id: item?.id ?? item?.name, data: JSON.stringify(item) });
  return element;
}

/** With `politely`, it changes nothing and returns false if a selection or typing would be lost. */
export function redraw(parent, content, politely) {
  const steps = plan(parent, [content].flat(Infinity).filter(Boolean));
  const lost = steps.flatMap(([owner, kept]) =>
    [...owner.childNodes].filter((node) => !kept.includes(node)),
  );
  if (politely && lost.some(isInUse)) return false;
  const focused = document.activeElement;
  for (const [owner, kept] of steps) fill(owner, kept);
  if (focused !== document.activeElement) {
    const old = lost.find((node) => node.contains(focused));
    const now = steps.flatMap(([, kept]) => kept);
    (old ? counterpart(focused, old, now) : focused)?.focus({ preventScroll: true });
  }
  return true;
}

/** Pairs of a parent and the children that it should have. */
function plan(parent, wanted) {
  const [steps, spare] = [[], [...parent.childNodes]];
  const take = (fits) => {
    const index = spare.findIndex(fits);
    return index < 0 ? null : spare.splice(index, 1)[0];
  };
  const children = wanted.map((node) => {
    if (!(node instanceof Element) || node.parentNode === parent) return node;
    if (!node.matches(CONTAINERS)) return take((old) => isSame(old, node)) ?? node;
    const old = take((old) => old.nodeName === node.nodeName && old.className === node.className);
    if (old) steps.push(...plan(old, [...node.childNodes]));
    return old ?? node;
  });
  return [...steps, [parent, children]];
}

function isSame(old, node) {
  if (items.has(node))
    return items.get(old)?.data === items.get(node).data && old.textContent === node.textContent;
  return old.isEqualNode(node) && !node.matches(CONTROLS) && !node.querySelector(CONTROLS);
}

function isInUse(node) {
  const selection = getSelection();
  if (!selection.isCollapsed && selection.containsNode(node, true)) return true;
  const fields = node.querySelectorAll?.("input, textarea") ?? [];
  return [...fields].some((field) => field.value !== field.defaultValue);
}

/** The same control of the same item. Never another item's, or a key press would act on that. */
function counterpart(control, old, nodes) {
  const id = items.get(old)?.id;
  const heir = id !== undefined && nodes.find((node) => items.get(node)?.id === id);
  if (!heir) return null;
  const [before, after] = [old, heir].map((node) => [...node.querySelectorAll(`a, ${CONTROLS}`)]);
  const label = (element) => element.ariaLabel ?? element.textContent;
  const alike = after.find((element) => label(element) === label(control));
  return alike ?? (before.length === after.length ? after[before.indexOf(control)] : null);
}
