import { api } from "../api.js";
import { h } from "../dom.js";
import { duration, number, plural } from "../format.js";
import { loaded, panel, row, rows } from "./panel.js";

export const usage = { title: "Usage", icon: "chart", show };

function show() {
  return panel(
    "What you have used, month by month. Deleted conversations still count. " +
      "A cost is shown only where the provider reports one.",
    loaded(() => api("GET", "api/usage?months=120"), render, { every: 30 }),
  );
}

function render({ timezone, months }) {
  if (!months.length) return h("p.empty", {}, "No model has been used yet.");
  return [months.map(monthView), h("p.muted.small", {}, `Months are those of ${timezone}.`)];
}

function monthView({ month, total, models }) {
  const parts = { month: "long", year: "numeric", timeZone: "UTC" };
  const name = new Date(`${month}-01`).toLocaleString(undefined, parts);
  const lines = models.length > 1 ? [...models, total] : models;
  return h("section.month", {}, h("h2", {}, name), rows(lines, modelRow, ""));
}

function modelRow({ model, turns, inputTokens, cachedTokens, outputTokens, modelSeconds, cost }) {
  const figures = [
    plural(turns, "turn"),
    `${plural(inputTokens, "token")} in${cachedTokens ? ` (${number(cachedTokens)} cached)` : ""}`,
    `${number(outputTokens)} out`,
    `${duration(modelSeconds)} of model time`,
  ];
  const spans = figures.map((figure) => h("span", {}, figure));
  return row(
    model || "All models",
    h("div.figures-row", {}, spans),
    cost && h("strong", {}, dollars(cost)),
  );
}

function dollars(cost) {
  const digits = { minimumFractionDigits: 2, maximumFractionDigits: cost < 0.1 ? 6 : 2 };
  return `$${cost.toLocaleString("en-US", digits)}`;
}
