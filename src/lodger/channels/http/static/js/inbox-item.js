// How the inbox's items are named, and where each leads.

import { badge } from "./dom.js";
import { chatLink, plural } from "./format.js";

const KINDS = {
  question: ["Approval needed", "approval needed", "approvals needed"],
  alert: ["Alert", "alert", "alerts"],
  reminder: ["Reminder", "reminder", "reminders"],
  result: ["Result", "result", "results"],
  reply: ["Reply", "reply", "replies"],
};

export const nameOf = ({ kind }) => KINDS[kind][0];
export const placeOf = ({ kind, sessionId }) =>
  kind === "question" ? "#/approvals" : chatLink(sessionId);
export const failedBadge = (text = "Failed") => badge(text, "bad");

/** "20 reminders, 1 result" */
export function tally(kinds) {
  return Object.entries(KINDS)
    .filter(([kind]) => kinds[kind])
    .map(([kind, [, one, many]]) => plural(kinds[kind], one, many))
    .join(", ");
}
