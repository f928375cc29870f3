import { api } from "../api.js";
import { badge, h } from "../dom.js";
import { loaded, panel, row, rows, withCode } from "./panel.js";

const STATES = {
  ok: ["connected", "good"],
  connecting: ["connecting", "warn"],
  failed: ["failed", "bad"],
  disabled: ["disabled"],
};

export const mcp = { title: "MCP servers", icon: "plug", show, ownerOnly: true };

function show() {
  const intro = [
    "Servers come from ",
    h("code", {}, "mcp.json"),
    " in lodger's home. Edits there apply at once.",
  ];
  const render = (servers) => rows(servers, serverRow, "No MCP servers are set up.");
  return panel(
    intro,
    loaded(() => api("GET", "api/mcp?wait=false"), render, { every: 2 }),
  );
}

function serverRow({ name, transport, state, tools, error }) {
  const details = [
    withCode(error),
    h(
      "div.chips",
      {},
      tools.map((tool) => h("code", {}, tool)),
    ),
  ];
  return row([name, badge(...STATES[state]), transport && badge(transport)], details);
}
