import { h } from "./dom.js";
import { icon } from "./icons.js";

const TYPING_MS = 200;

/** Calls `search` with the words when typing pauses. */
export function searchBox(label, search) {
  let timer;
  const input = h("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    maxlength: 200,
  });
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => search(input.value.trim()), TYPING_MS);
  });
  return h("label.search", {}, icon("search"), input);
}
