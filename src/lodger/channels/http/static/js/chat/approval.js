// A question to the owner, with the exact action that it is about.

import { api, path } from "../api.js";
import { h } from "../dom.js";
import { literal, moment } from "../format.js";
import { icon } from "../icons.js";
import { refreshSoon } from "../overview.js";
import { holdStill, reopen, settleIn } from "./steady-answers.js";
import { block } from "./tool-call.js";

const STANDING = { always: "Always allow", wider: "Allow wider" };

export function approvalCard(approval, onAnswered) {
  const { id, tool, args, summary, reason, expires, jobTitle } = approval;
  const whose = approval.person ? ` for ${approval.person}` : "";
  const offered = Object.entries(STANDING).filter(([name]) => approval[name]);

  async function answer(answer) {
    buttons.ariaBusy = "true";
    holdStill();
    try {
      await api("POST", path`api/approvals/${id}`, { answer });
      onAnswered();
    } catch (error) {
      reopen(buttons);
      throw error;
    } finally {
      refreshSoon();
    }
  }

  const buttons = h(
    "fieldset.actions",
    {},
    h("button.button.primary", { onclick: () => answer("once") }, "Approve"),
    offered.map(([name, label]) => h("button.button", { onclick: () => answer(name) }, label)),
    h("button.button", { onclick: () => answer("no") }, "Deny"),
    h("small.muted", {}, `Expires ${moment(expires)}`),
  );
  settleIn(buttons);
  return h(
    "section.approval",
    { "aria-label": "Approval" },
    h("h3", {}, icon("shield"), h("span", {}, "Allow ", h("code", {}, literal(tool)), whose, "?")),
    jobTitle && h("p", { dir: "auto" }, "Asked by ", h("strong", {}, literal(jobTitle))),
    h("p", {}, reason),
    h("pre", { tabindex: 0 }, literal(summary)),
    h(
      "details",
      {},
      h("summary", {}, "Exact arguments"),
      block("", JSON.stringify(args, null, 2)).at(-1),
    ),
    offered.map(([name, label]) =>
      h("p", {}, h("strong", {}, `${label}: `), literal(approval[name])),
    ),
    buttons,
  );
}
