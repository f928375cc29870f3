// Keeps the second half of a double click, tap or Enter from answering a question nobody has read.

const SETTLE_MS = 1000;
const resting = new Set();
let [timer, hasAsked] = [undefined, false];

/** For a new question's buttons. It may take the place of an earlier one, or move the others. */
export function settleIn(buttons) {
  if (hasAsked) rest(buttons);
  hasAsked = true;
}

/** For the moment of an answer. Whatever slides under the pointer must not get its next click. */
export function holdStill() {
  rest();
  const signal = AbortSignal.timeout(SETTLE_MS);
  addEventListener("click", dropRepeat, { capture: true, signal });
}

function rest(...fresh) {
  for (const buttons of [...fresh, ...document.querySelectorAll(".approval fieldset")]) {
    buttons.disabled = true;
    resting.add(buttons);
  }
  clearTimeout(timer);
  timer = setTimeout(wake, SETTLE_MS);
}

function wake() {
  for (const buttons of resting) buttons.disabled = buttons.ariaBusy === "true";
  resting.clear();
}

/** After an answer that did not go through. */
export function reopen(buttons) {
  buttons.ariaBusy = "false";
  rest(buttons);
}

function dropRepeat(event) {
  if (event.detail < 2) return;
  event.preventDefault();
  event.stopPropagation();
}
