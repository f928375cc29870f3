import { api } from "../api.js";
import { badge, facts, h } from "../dom.js";
import { chatLink, duration, moment } from "../format.js";
import { loaded, panel, row, rows, withCode } from "./panel.js";

const STATES = {
  ok: ["ready", "good"],
  idle: ["not running"],
  loading: ["loading", "warn"],
  checking: ["no answer yet", "warn"],
  unknown: ["can't tell", "warn"],
  missing: ["not found", "bad"],
  refused: ["key refused", "bad"],
  down: ["down", "bad"],
};

export const status = { title: "Status", icon: "pulse", show };

function show() {
  const intro = [
    "How this server is doing. ",
    h("a", { href: "openapi.json" }, "openapi.json"),
    " describes its API.",
  ];
  return panel(
    intro,
    loaded(() => api("GET", "api/status"), render),
  );
}

function render(report) {
  const ofChats = report.chats.flatMap(({ title, status }) =>
    [status?.fault, ...(status?.warnings ?? [])].filter(Boolean).map((text) => `${title}: ${text}`),
  );
  const inRows = report.models.map(({ name, note }) => `${name}: ${note}`);
  const problems = [...report.problems.filter((text) => !inRows.includes(text)), ...ofChats];
  return [
    rows(report.models, modelRow, "No model is set."),
    report.lastFailure && failure(report.lastFailure),
    problems.map((problem) => h("p.problem", {}, withCode(problem))),
    facts([
      ["Version", report.version],
      ["Time zone", report.timezone],
      ["Up for", duration(report.uptimeSeconds)],
      ["Unfinished turns", report.unfinishedTurns],
      ["Waiting for approval", report.pendingApprovals],
      ["Waiting for delivery", report.outbox],
      ...report.chats.map(({ title, status }) => [title, status?.state ?? "not set up"]),
    ]),
  ];
}

function modelRow({ name, state, note }) {
  return row([name, badge(...STATES[state])], withCode(note));
}

function failure({ ts, sessionId, text }) {
  const link = h("a", { href: chatLink(sessionId) }, "The latest message");
  return h("p.problem", {}, link, ` failed, on ${moment(ts)}: `, withCode(text));
}
