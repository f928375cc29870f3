// How a turn went: its recoveries, tokens and timings.

import { openDialog } from "../dialog.js";
import { badge, facts, h } from "../dom.js";
import { duration, moment, number } from "../format.js";
import { icon } from "../icons.js";

export const STATUSES = {
  ok: ["Answered", "good"],
  format_error: ["No usable reply", "warn"],
  model_error: ["Model error", "bad"],
  checkpoint_reached: ["Checkpoint"],
  intervention_required: ["Needs you", "warn"],
  aborted: ["Stopped"],
};

export function inspect(record) {
  const { usage, recoveries } = record;
  const section = (title, ...content) => h("section", {}, h("h3.label", {}, title), content);
  const raw = h("pre", { tabindex: 0 }, JSON.stringify(record, null, 2));
  openDialog(
    `Turn ${record.turnId}`,
    facts([
      ["Outcome", STATUSES[record.status][0]],
      ["Model", record.model || "none"],
      ["Ended", moment(record.ts)],
      ["Steps", record.iteration],
      ["Model requests", usage.requests],
    ]),
    section(
      "Recoveries",
      recoveries.length
        ? h(
            "div.chips",
            {},
            recoveries.map((name) => badge(name, "warn")),
          )
        : h("p.muted", {}, "None needed."),
      recoveries.length &&
        h("p.muted", {}, h("code", {}, "lodger replay"), " explains them step by step."),
    ),
    section(
      "Tokens",
      facts([
        ["In", number(usage.inputTokens)],
        ["Of those, cached", number(usage.cachedTokens)],
        ["Out", number(usage.outputTokens)],
      ]),
    ),
    section("Timings", facts(timings(record))),
    h(
      "details.step",
      {},
      h("summary", {}, icon("chevron"), h("strong", {}, "Turn record")),
      h("div.step-body", {}, raw),
    ),
  );
}

function timings({ seconds, usage }) {
  const reported = [
    ["Of that, loading it", usage.loadSeconds],
    ["Of that, reading the prompt", usage.promptSeconds],
  ];
  return [
    ["Whole turn", seconds],
    ["Model", usage.modelSeconds],
    ...reported.filter(([, value]) => value),
    ["Tools, waiting and lodger", Math.max(0, seconds - usage.modelSeconds)],
  ].map(([name, value]) => [name, duration(value)]);
}
