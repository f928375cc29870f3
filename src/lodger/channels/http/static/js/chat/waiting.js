// The line under a running turn: what a slow model is doing, and about how long that will take.

import { h } from "../dom.js";
import { listen } from "../live.js";

const waits = new Map(); // by turn id: the latest `waiting` event, and when it will be over
const ENDINGS = new Set(["started", "text", "calling", "asking", "done"]);

listen(({ turnId, event }) => {
  if (event.type === "connected") waits.clear();
  else if (event.type === "waiting" && event.text)
    waits.set(turnId, { text: event.text, endsAt: Date.now() + 1000 * (event.secondsLeft ?? 0) });
  else if (event.type === "waiting" || ENDINGS.has(event.type)) waits.delete(turnId);
});

/** Says `activity`, unless the server has said more. It keeps itself up to date. */
export function workingView(turnId, activity) {
  const [doing, left] = [h("span"), h("span.time-left", { "aria-hidden": "true" })];
  const pulse = h("span.pulse", {}, h("i"), h("i"), h("i"));
  const element = h("p.working", {}, pulse, h("span", {}, doing, left));
  const ticking = setInterval(() => (element.isConnected ? draw() : clearInterval(ticking)), 500);

  function draw() {
    const wait = waits.get(turnId);
    write(doing, wait?.text ?? activity);
    write(left, wait ? timeLeft((wait.endsAt - Date.now()) / 1000) : "");
  }

  draw();
  return element;
}

function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** An estimate that has run out is dropped. */
function timeLeft(seconds) {
  if (seconds < 1) return "";
  if (seconds >= 90) return `, about ${Math.round(seconds / 60)} min left`;
  return `, about ${seconds < 15 ? Math.round(seconds) : 5 * Math.round(seconds / 5)} s left`;
}
