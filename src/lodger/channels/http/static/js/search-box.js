import { h } from "./dom.js";
import { icon } from "./icons.js";

const TYPING_MS = 200;

/** Calls `find` when typing pauses, and `show` with the result unless a newer one is on its way. */
export function searchBox(label, find, show) {
  let timer;
  const input = h("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    maxlength: 200,
  });
  input.addEventListener("input", () => {
    clearTimeout(timer);
    const mine = (timer = setTimeout(async () => {
      const found = await find(input.value.trim());
      if (mine === timer) show(found);
    }, TYPING_MS));
  });
  return h("label.search", {}, icon("search"), input);
}
