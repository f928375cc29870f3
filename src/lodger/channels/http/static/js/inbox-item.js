// How the inbox's items are named, and where each leads.

import { badge } from "./dom.js";
import { chatLink } from "./format.js";

const KINDS = {
  question: ["Approval needed", "approvals needed"],
  alert: ["Alert", "alerts"],
  reminder: ["Reminder", "reminders"],
  result: ["Result", "results"],
  reply: ["Reply", "replies"],
};

export const nameOf = ({ kind }) => KINDS[kind][0];
export const placeOf = ({ kind, sessionId }) =>
  kind === "question" ? "#/approvals" : chatLink(sessionId);
export const failedBadge = (text = "Failed") => badge(text, "bad");

/** "Reminder", "20 reminders", or for several kinds "21 unread". */
export function summaryOf({ unread, kinds }) {
  const [kind, ...others] = Object.keys(kinds);
  if (others.length) return `${unread} unread`;
  return unread === 1 ? KINDS[kind][0] : `${unread} ${KINDS[kind][1]}`;
}
