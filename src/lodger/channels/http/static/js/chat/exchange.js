// One exchange in the thread: what was asked, the work on the way, and the reply.

import { path } from "../api.js";
import { copyButton } from "../clipboard.js";
import { badge, fill, h, memo } from "../dom.js";
import { baseName, duration, moment, plural } from "../format.js";
import { icon } from "../icons.js";
import { running } from "../live.js";
import { markdown } from "../markdown.js";
import { fileView } from "./file.js";
import { inspect, STATUSES } from "./inspector.js";
import { toolCallView } from "./tool-call.js";

export function exchangeView(sessionId) {
  const element = h("article.exchange");
  const parts = memo();

  /** `queued`: another turn is ahead of this one. */
  function update({ turnId, asked, checkpoints, record }, approvalCards, queued) {
    const live = record ? undefined : running.get(turnId);
    const text = record?.response ?? live?.text ?? "";
    const calls =
      record?.toolCalls ?? (live?.calls ?? []).map(approvalCards.length ? heldUp : (call) => call);
    const isNotice = record && !turnId && !record.userInput;
    const activity = queued && !live ? "Waiting its turn" : "Working";
    element.ariaBusy = String(!record && !approvalCards.length);
    element.classList.toggle("notice", Boolean(isNotice));
    fill(
      element,
      asked.map((message, index) => parts.get(`asked ${index}`, () => askedView(message))),
      isNotice && parts.get("notice", () => h("p.label", {}, icon("bell"), moment(record.ts))),
      calls.map((call, index) => parts.get(`call ${index}`, toolCallView).update(call)),
      checkpoints.map((point, index) =>
        parts.get(`point ${index}`, () => checkpointView(point, index)),
      ),
      live?.remarks
        .slice(-1)
        .map((remark) => parts.get(`remark ${remark}`, () => h("p.remark", {}, remark))),
      text && parts.get(`text ${text}`, () => markdown(text)),
      record?.files.length && parts.get("files", () => sentFiles(sessionId, record.files)),
      approvalCards,
      !record && !approvalCards.length && parts.get(activity, () => workingView(activity)),
      record && turnId && parts.get("footer", () => footer(record)),
    );
    parts.endPass();
    return element;
  }

  return { update };
}

function heldUp(call) {
  return call.status === "running" ? { ...call, status: "waiting" } : call;
}

function askedView({ text, uploads }) {
  const files = uploads.map((file) =>
    fileView(path`api/uploads/${baseName(file)}`, baseName(file)),
  );
  return h(
    "div.asked",
    {},
    files.length && h("div.files", {}, files),
    text && h("p.bubble", { dir: "auto" }, text),
  );
}

function sentFiles(sessionId, files) {
  const view = (file) =>
    fileView(path`api/conversations/${sessionId}/file?path=${file}`, baseName(file));
  return h("div.files", {}, files.map(view));
}

function checkpointView(record, index) {
  const summary = h("summary", {}, icon("chevron"), h("strong", {}, `Checkpoint ${index + 1}`));
  return h("details.step", {}, summary, h("div.step-body", {}, markdown(record.response)));
}

function workingView(activity) {
  return h("p.working", {}, h("span.pulse", {}, h("i"), h("i"), h("i")), activity);
}

function footer(record) {
  const { status, seconds, usage, recoveries } = record;
  const figures = [duration(seconds), plural(usage.inputTokens + usage.outputTokens, "token")];
  if (recoveries.length) figures.push(plural(recoveries.length, "recovery", "recoveries"));
  const opener = { title: "Inspect this turn", onclick: () => inspect(record) };
  return h(
    "footer",
    {},
    status !== "ok" && badge(...STATUSES[status]),
    copyButton("Copy reply", record.response),
    h(
      "button.figures",
      opener,
      icon("pulse"),
      h("span.unseen", {}, "Inspect: "),
      figures.join(" · "),
    ),
  );
}
