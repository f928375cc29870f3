// The forms that add and change a schedule.

import { api } from "../api.js";
import { field } from "../dialog.js";
import { h } from "../dom.js";
import { zonedMoment } from "../format.js";
import { toast } from "../toast.js";
import { openPreviewedForm } from "./time-preview.js";

const PREVIEW = "api/schedules/preview";
const KINDS = {
  reminder: "Reminder: send me these words",
  job: "Job: the agent does it and reports",
  watch: "Watch: the agent reports only news",
  briefing: "Briefing: my day at a glance",
};
const PLACES = new Map([
  ["", "The usual places"],
  ["page", "Only this page"],
  ["notify", "Every notification address"],
]);

export async function addSchedule(onSaved) {
  openNew("New schedule", await fields({}), {}, onSaved);
}

export function addBriefing() {
  const briefing = { task: "Give me my briefing", kind: "briefing", to: "" };
  openNew("Send me a briefing", whenField("every day at 7am"), briefing);
}

export async function editSchedule(schedule, onSaved) {
  // Only what was edited is sent: sent again, "in 20 minutes" would count from now.
  const edited = (values) =>
    Object.entries(withPlaces(values)).filter(
      ([name, value]) => tidy(value) !== tidy(schedule[name]),
    );

  async function save(values, { when, readAt }) {
    const change = Object.fromEntries(edited(values));
    if (change.when) Object.assign(change, { when, readAt });
    const url = `api/schedules/${schedule.id}`;
    const saved = edited(values).length > 0 && (await api("PATCH", url, change));
    if (!saved?.changed?.length) throw new Error("Nothing changed: it was like that already.");
    tellSaved(saved);
    await onSaved();
  }

  function draft(values) {
    const { when, kind } = Object.fromEntries(edited(values));
    return values.when.trim() ? { scheduleId: schedule.id, when, kind } : null;
  }

  const title = schedule.source ? "Change the watch" : "Change the schedule";
  const controls = await fields(schedule);
  openPreviewedForm({ title, fields: controls, action: "Save", url: PREVIEW, draft, save });
}

export function taskField(task = "", hint = "") {
  return field("Task", h("textarea", { name: "task", rows: 2, required: true }, task), hint);
}

export async function placesField(to = []) {
  const places = await api("GET", "api/destinations");
  const now = String(to);
  const option = (value) =>
    h("option", { value, selected: value === now }, placesInWords(value.split(",")));
  const options = [...new Set(["", ...places, now])].map(option);
  return field("Deliver to", h("select", { name: "to" }, options));
}

export function withPlaces(values) {
  return { ...values, to: values.to.split(",").filter(Boolean) };
}

export function placesInWords(to) {
  return to.map((place) => PLACES.get(place) ?? place.replace("notify:", "")).join(", ");
}

export function tellSaved({ next }) {
  toast(next ? `Saved. Next: ${zonedMoment(next)}` : "Saved.");
}

function openNew(title, fields, fixed, onSaved) {
  const draft = ({ when, kind = fixed.kind }) => (when.trim() ? { when, kind } : null);
  async function save(values, { readAt }) {
    tellSaved(await api("POST", "api/schedules", withPlaces({ ...fixed, ...values, readAt })));
    await onSaved?.();
  }
  openPreviewedForm({ title, fields, action: "Schedule", url: PREVIEW, draft, save });
}

async function fields({ task, when = "", kind = "reminder", to, source }) {
  const option = ([value, label]) => h("option", { value, selected: value === kind }, label);
  return [
    taskField(task),
    whenField(when),
    !source && field("Kind", h("select", { name: "kind" }, Object.entries(KINDS).map(option))),
    await placesField(to),
  ];
}

function whenField(value) {
  const input = h("input", { name: "when", value, required: true, autocomplete: "off" });
  return field("When", input, "“in 20 minutes”, “3pm EST”, “every weekday at 8am”, or cron");
}

function tidy(value) {
  return String(value).replaceAll("\r\n", "\n").trim();
}
