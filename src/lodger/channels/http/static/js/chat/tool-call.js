// A tool call, folded to one line.

import { badge, fill, h } from "../dom.js";
import { literal } from "../format.js";
import { icon } from "../icons.js";

const OUTCOMES = {
  running: ["running"],
  waiting: ["waiting", "warn"],
  error: ["failed", "bad"],
  denied: ["denied", "warn"],
  aborted: ["stopped"],
  unknown: ["outcome unknown", "warn"],
};

export function toolCallView() {
  const [summary, body] = [h("summary"), h("div.step-body")];
  const element = h("details.step", {}, summary, body);
  let shown;

  function update({ name, args, status, result }) {
    if (shown?.name === name && shown.status === status && shown.result === result) return element;
    shown = { name, status, result };
    const gist = Object.values(args).find((value) => typeof value === "string") ?? "";
    fill(
      summary,
      icon("chevron"),
      h("strong", {}, name),
      h("code.line", {}, literal(gist.slice(0, 200))),
      status === "ok" ? icon("check") : badge(...OUTCOMES[status]),
    );
    fill(
      body,
      block("Arguments", JSON.stringify(args, null, 2)),
      result && block("Result", result),
    );
    return element;
  }

  return { update };
}

export function block(label, text) {
  return [
    h("h3.label", {}, label),
    h("pre", { tabindex: 0 }, literal(text.replaceAll("\r\n", "\n"))),
  ];
}
