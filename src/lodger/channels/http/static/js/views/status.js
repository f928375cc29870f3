import { api } from "../api.js";
import { facts, h } from "../dom.js";
import { duration } from "../format.js";
import { loaded, panel } from "./panel.js";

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
  const problems = [...report.problems, ...ofChats];
  return [
    problems.map((problem) => h("p.problem", {}, problem)),
    facts([
      ["Version", report.version],
      ["Model", report.model],
      ["Time zone", report.timezone],
      ["Up for", duration(report.uptimeSeconds)],
      ["Unfinished turns", report.unfinishedTurns],
      ["Waiting for approval", report.pendingApprovals],
      ["Waiting for delivery", report.outbox],
      ...report.chats.map(({ title, status }) => [title, status?.state ?? "not set up"]),
    ]),
  ];
}
