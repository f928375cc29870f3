// One exchange in the thread: what was asked, the work on the way, and the reply.

import { copyButton } from "../clipboard.js";
import { badge, fill, h, iconButton, memo } from "../dom.js";
import { duration, moment, plural } from "../format.js";
import { icon } from "../icons.js";
import { running } from "../live.js";
import { markdown } from "../markdown.js";
import { changesView } from "./changes.js";
import { sentFiles, uploadView } from "./file.js";
import { inspect, STATUSES } from "./inspector.js";
import { toolCallView } from "./tool-call.js";
import { workingView } from "./waiting.js";

/** `again` has retry(message) and edit(message). */
export function exchangeView(again) {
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
    element.classList.toggle("not-run", Boolean(record?.notRun));
    fill(
      element,
      asked.map((message, index) => parts.get(`asked ${index}`, () => askedView(message, again))),
      isNotice && parts.get("notice", () => h("p.label", {}, icon("bell"), moment(record.ts))),
      calls.map((call, index) => parts.get(`call ${index}`, toolCallView).update(call)),
      checkpoints.map((point, index) =>
        parts.get(`point ${index}`, () => checkpointView(point, index)),
      ),
      live?.remarks
        .slice(-1)
        .map((remark) => parts.get(`remark ${remark}`, () => h("p.remark", {}, remark))),
      text && parts.get(`text ${text}`, () => markdown(text)),
      record?.files.length && parts.get("files", () => sentFiles(record)),
      record?.changes?.length && !record.answeredWith && parts.get("changes", () => changesView(record)),
      approvalCards,
      !record && !approvalCards.length && parts.get(activity, () => workingView(turnId, activity)),
      record && turnId && parts.get("footer", () => footer(record, again)),
    );
    parts.endPass();
    return element;
  }

  return { update };
}

function heldUp(call) {
  return call.status === "running" ? { ...call, status: "waiting" } : call;
}

function askedView(message, again) {
  const { turnId, text, uploads } = message;
  if (!text && !uploads.length) return h("div.asked");
  const files = uploads.map((file) => uploadView(turnId, file));
  const edit = turnId && againButton("edit", "Edit and resend", () => again.edit(message));
  return h(
    "div.asked",
    {},
    files.length && h("div.files", {}, files),
    h("div.said", {}, edit, text && h("p.bubble", { dir: "auto" }, text)),
  );
}

/** The stylesheet hides these in an earlier version, and while a turn runs. */
function againButton(name, label, onclick) {
  const button = iconButton(name, label, onclick);
  button.classList.add("again");
  return button;
}

function checkpointView(record, index) {
  const summary = h("summary", {}, icon("chevron"), h("strong", {}, `Checkpoint ${index + 1}`));
  return h("details.step", {}, summary, h("div.step-body", {}, markdown(record.response)));
}

function footer(record, again) {
  const retry = againButton("retry", "Retry", () => again.retry(record));
  if (record.notRun) return h("footer", {}, badge("Not run"), retry);
  const { status, seconds, usage, recoveries } = record;
  const figures = [duration(seconds), plural(usage.inputTokens + usage.outputTokens, "token")];
  if (recoveries.length) figures.push(plural(recoveries.length, "recovery", "recoveries"));
  const opener = { title: "Inspect this turn", onclick: () => inspect(record) };
  return h(
    "footer",
    {},
    status !== "ok" && badge(...STATUSES[status]),
    copyButton("Copy reply", record.response),
    retry,
    h(
      "button.figures",
      opener,
      icon("pulse"),
      h("span.unseen", {}, "Inspect: "),
      figures.join(" · "),
    ),
  );
}
