import { api } from "../api.js";
import { confirmThen, field, openDialog, openForm } from "../dialog.js";
import { badge, h, iconButton } from "../dom.js";
import { chatLink, zonedMoment } from "../format.js";
import { icon } from "../icons.js";
import { onOverview } from "../overview.js";
import { toast } from "../toast.js";
import { loaded, panel, row, rows } from "./panel.js";

const KINDS = {
  "": "Decide from the wording",
  reminder: "Reminder: say these words",
  job: "Job: do the task and report",
  watch: "Watch: report only news",
  briefing: "Briefing: my day at a glance",
};
const PLACES = new Map([
  ["", "The usual places"],
  ["page", "Only this page"],
  ["notify", "Every notification address"],
]);
const TONES = { delivered: "good", failed: "bad" };

export const schedules = { title: "Schedules", icon: "clock", show };

function show(signal) {
  const reload = () => Promise.all([list.reload(), recent.reload()]);
  const list = loaded(
    () => api("GET", "api/schedules"),
    (all) => rows(all, (schedule) => scheduleRow(schedule, reload), "Nothing is scheduled."),
  );
  const recent = historyList("api/firings?limit=20");
  const add = async () =>
    openForm("New schedule", await fields({}), "Schedule", async (values) => {
      const schedule = { ...withPlaces(values), kind: values.kind || null };
      tellNext(await api("POST", "api/schedules", schedule));
      await reload();
    });
  const toolbar = h(
    "div.toolbar",
    {},
    h("button.button.primary", { onclick: add }, icon("plus"), "New schedule"),
    notifyButton(),
  );
  onOverview(reload, signal);
  const intro =
    "Reminders and jobs. Results arrive in the conversation that made them, or else in one of their own.";
  return panel(intro, toolbar, list, h("h2", {}, "History"), recent);
}

function scheduleRow(schedule, reload) {
  const { task, kind, when, next, state, to } = schedule;
  const url = `api/schedules/${schedule.id}`;
  const edit = async () =>
    openForm("Change the schedule", await fields(schedule), "Save", async (values) => {
      // Sent again, "in 20 minutes" would count from now.
      const changed = Object.entries(withPlaces(values)).filter(
        ([name, value]) => value && String(value) !== String(schedule[name]),
      );
      if (changed.length) tellNext(await api("PATCH", url, Object.fromEntries(changed)));
      await reload();
    });
  const remove = () =>
    confirmThen("Remove this schedule?", task, "Remove", () => api("DELETE", url).then(reload));
  return row(
    [task, badge(kind), state === "paused" && badge("paused", "warn")],
    [
      when,
      state === "active" && next && ` · next ${zonedMoment(next)}`,
      to.length > 0 && ` · ${placesInWords(to)}`,
    ],
    iconButton("bolt", "Run now", () => api("POST", `${url}/run`).then(reload)),
    pauseButton(schedule, reload),
    historyButton(schedule),
    iconButton("edit", "Edit", edit),
    iconButton("trash", "Remove", remove),
  );
}

export function pauseButton({ id, state }, reload) {
  const act = (verb) => () => api("POST", `api/schedules/${id}/${verb}`).then(reload);
  return state === "paused"
    ? iconButton("play", "Resume", act("resume"))
    : iconButton("pause", "Pause", act("pause"));
}

export function historyButton({ id }) {
  const open = () => openDialog("History", historyList(`api/firings?scheduleId=${id}`));
  return iconButton("history", "History", open);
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

function placesInWords(to) {
  return to.map((place) => PLACES.get(place) ?? place.replace("notify:", "")).join(", ");
}

async function fields({ task = "", when = "", kind = "", to }) {
  const option = ([value, label]) => h("option", { value, selected: value === kind }, label);
  return [
    field("Task", h("textarea", { name: "task", rows: 2, required: true }, task)),
    field(
      "When",
      h("input", { name: "when", value: when, required: true }),
      "“in 20 minutes”, “every weekday at 8am”, or cron",
    ),
    field("Kind", h("select", { name: "kind" }, Object.entries(KINDS).map(option))),
    await placesField(to),
  ];
}

function tellNext({ next }) {
  if (next) toast(`Next: ${zonedMoment(next)}`);
}

function historyList(url) {
  const firingRow = ({ task, due, outcome, late, result, kind, jobSessionId }) =>
    row(
      [task, badge(outcome, TONES[outcome]), late && badge("late", "warn")],
      [zonedMoment(due), kind !== "reminder" && result && ` · ${result}`],
      jobSessionId && h("a.button", { href: chatLink(jobSessionId) }, "Open"),
    );
  return loaded(
    () => api("GET", url),
    (firings) => rows(firings, firingRow, "Nothing has fired yet."),
  );
}

function notifyButton() {
  if (globalThis.Notification?.permission !== "default") return null;
  const onclick = () => Notification.requestPermission().then(() => button.remove());
  const button = h("button.button", { onclick }, icon("bell"), "Notify me");
  return button;
}
