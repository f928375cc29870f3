// Brings reminders and questions to the owner's attention, whatever is open.

import { chatLink, literal } from "./format.js";
import { listen } from "./live.js";
import { toast } from "./toast.js";

const LONGEST = 300;

export function announceNotices() {
  const questions = new Map();
  listen(({ sessionId, turnId, event }) => {
    if (event.type === "done" && turnId === 0) announce(sessionId, event.record.response);
    else if (event.type === "asking" && !questions.has(event.approval.id)) {
      const { id, summary, person } = event.approval;
      questions.set(id, {
        turnId,
        shown: announce(sessionId, `Approval needed${person ? ` for ${person}` : ""}: ${literal(summary)}`),
      });
    }
    for (const [id, question] of questions) {
      if (event.approvalId === id || (event.type === "done" && question.turnId === turnId)) {
        question.shown?.remove();
        questions.delete(id);
      }
    }
  });
}

function announce(sessionId, whole) {
  const href = chatLink(sessionId);
  const text = whole.length > LONGEST ? `${whole.slice(0, LONGEST)}…` : whole;
  if (document.hidden) notifyDesktop(text);
  return location.hash === href ? null : toast(text, { href });
}

function notifyDesktop(body) {
  if (globalThis.Notification?.permission !== "granted") return;
  try {
    new Notification("lodger", { body, tag: body }).onclick = () => focus();
  } catch {
    // Phones allow these only from a service worker. The page shows the notice all the same.
  }
}
