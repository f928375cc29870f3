// Past runs of schedules: how the work went, and apart from that, whether anything was sent.

import { api } from "../api.js";
import { openDialog } from "../dialog.js";
import { badge, h, iconButton } from "../dom.js";
import { chatLink, literal, zonedMoment } from "../format.js";
import { loaded, row, rows } from "./panel.js";

const WORK = {
  ok: ["done", "good"],
  step_failed: ["a step failed", "bad"],
  denied: ["not allowed", "bad"],
  expired: ["approval expired", "bad"],
  failed: ["failed", "bad"],
  stopped: ["stopped", "warn"],
  withdrawn: ["withdrawn", "warn"],
};
const OUTCOMES = { running: "running", delivered: "delivered", quiet: "nothing sent" };

export function historyList(url) {
  return loaded(
    async () => withWaiting(await api("GET", url)),
    (runs) => rows(runs, runRow, "Nothing has run yet."),
  );
}

async function withWaiting(runs) {
  const approvals = runs.some(({ outcome }) => outcome === "running")
    ? await api("GET", "api/approvals")
    : [];
  const asking = new Set(approvals.map(({ sessionId }) => sessionId));
  return runs.map((run) => ({ ...run, isWaiting: asking.has(run.jobSessionId) }));
}

export function historyButton({ id }) {
  const open = () => openDialog("History", historyList(`api/firings?scheduleId=${id}`));
  return iconButton("history", "History", open);
}

/** For a schedule's own row. Nothing, if its last run went well. */
export function lastRunBadge({ lastWork }) {
  const [words, tone] = WORK[lastWork] ?? WORK.ok;
  return tone !== "good" && badge(`last run: ${words}`, tone);
}

function runRow(run) {
  const { task, due, late, result, problem, kind, jobSessionId } = run;
  return row(
    [task, badges(run), late && badge("late", "warn")],
    [
      zonedMoment(due),
      kind !== "reminder" && result && result !== problem && ` · ${result}`,
      problem && h("div.run-problem", {}, literal(problem)),
    ],
    jobSessionId && h("a.button", { href: chatLink(jobSessionId) }, "Open"),
  );
}

/** A run from an older release has no `work`, so nothing is said of it but a failure. */
function badges({ kind, outcome, work, isWaiting }) {
  if (isWaiting) return badge("waiting for approval", "warn");
  if (kind === "reminder") return badge(outcome, "good");
  const known = WORK[work ?? outcome];
  return [known && badge(...known), outcome in OUTCOMES && badge(OUTCOMES[outcome])];
}
