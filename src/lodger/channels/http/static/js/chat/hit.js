// Shows a search hit within its exchange.

import { placesOf } from "../marks.js";

const MOST_MARKS = 200;
const PARTS = { user: ".asked", tool: ".step-body", assistant: ".markdown", notice: ".markdown" };

/** `wanted` is the role of the message, then the words that matched, all parted by spaces. */
export function showHit(exchange, wanted = "") {
  const [first, ...rest] = wanted.split(" ").filter(Boolean);
  const hasRole = Object.hasOwn(PARTS, first);
  const words = hasRole || !first ? rest : [first, ...rest];
  const parts = hasRole ? [...exchange.querySelectorAll(PARTS[first])] : [];
  const within = parts.flatMap((part) => rangesOf(words, part));
  const ranges = (within.length ? within : rangesOf(words, exchange)).slice(0, MOST_MARKS);

  for (const old of document.querySelectorAll(".found")) old.classList.remove("found");
  exchange.classList.add("found");
  // Ranges leave the elements as they are, so the thread may go on reusing them.
  CSS.highlights?.set("found", new Highlight(...ranges));
  exchange.scrollIntoView({ block: "start" });
  if (ranges.length) reveal(ranges[0], exchange.closest(".scroller"));
}

function rangesOf(words, element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const ranges = [];
  while (walker.nextNode() && ranges.length < MOST_MARKS) {
    for (const [start, end] of placesOf(words, walker.currentNode.data)) {
      const range = new Range();
      range.setStart(walker.currentNode, start);
      range.setEnd(walker.currentNode, end);
      ranges.push(range);
    }
  }
  return ranges;
}

/** Unfolds what hides it, and scrolls each box that cuts it off, up to the thread's own. */
function reveal(range, scroller) {
  const boxes = [];
  for (let box = range.startContainer.parentElement; box; box = box.parentElement) {
    if (box.tagName === "DETAILS") box.open = true;
    boxes.push(box);
    if (box === scroller) break;
  }
  for (const box of boxes) {
    const [word, frame] = [range.getBoundingClientRect(), box.getBoundingClientRect()];
    if (word.bottom > frame.bottom - frame.height / 4)
      box.scrollTop += word.top - frame.top - frame.height / 3;
    if (word.right > frame.right) box.scrollLeft += word.left - frame.left - frame.width / 3;
  }
}
