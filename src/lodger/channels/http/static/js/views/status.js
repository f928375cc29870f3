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
  const problems = [...report.problems, report.telegram?.fault].filter(Boolean);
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
      ["Telegram", report.telegram?.state ?? "not set up"],
    ]),
  ];
}
