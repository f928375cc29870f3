import { api } from "../api.js";
import { confirmThen } from "../dialog.js";
import { badge, h, iconButton } from "../dom.js";
import { zonedMoment } from "../format.js";
import { icon } from "../icons.js";
import { loaded, panel, row, rows } from "./panel.js";
import { historyButton, historyList, lastRunBadge } from "./runs.js";
import { addSchedule, editSchedule, placesInWords } from "./schedule-form.js";

export const schedules = { title: "Schedules", icon: "clock", show };

function show() {
  const reload = () => Promise.all([list.reload(), recent.reload()]);
  const list = loaded(
    () => api("GET", "api/schedules"),
    (all) => rows(all, (schedule) => scheduleRow(schedule, reload), "Nothing is scheduled."),
  );
  const recent = historyList("api/firings?limit=20");
  const add = () => addSchedule(reload);
  const toolbar = h(
    "div.toolbar",
    {},
    h("button.button.primary", { onclick: add }, icon("plus"), "New schedule"),
  );
  const intro =
    "Reminders and jobs. Results arrive in the conversation that made them, or else in one of their own.";
  return panel(intro, toolbar, list, h("h2", {}, "History"), recent);
}

function scheduleRow(schedule, reload) {
  const { task, kind, when, next, state, to } = schedule;
  return row(
    [task, badge(kind), state === "paused" && badge("paused", "warn"), lastRunBadge(schedule)],
    [when, next && ` · next ${zonedMoment(next)}`, to.length > 0 && ` · ${placesInWords(to)}`],
    scheduleButtons(schedule, reload, "Run now", "Remove this schedule?"),
  );
}

export function scheduleButtons(schedule, reload, runLabel, removeQuestion) {
  const url = `api/schedules/${schedule.id}`;
  const remove = () =>
    confirmThen(removeQuestion, schedule.task, "Remove", () => api("DELETE", url).then(reload));
  return [
    iconButton("bolt", runLabel, () => api("POST", `${url}/run`).then(reload)),
    pauseButton(schedule, reload),
    historyButton(schedule),
    iconButton("edit", "Edit", () => editSchedule(schedule, reload)),
    iconButton("trash", "Remove", remove),
  ];
}

export function pauseButton({ id, state }, reload) {
  const act = (verb) => () => api("POST", `api/schedules/${id}/${verb}`).then(reload);
  return state === "paused"
    ? iconButton("play", "Resume", act("resume"))
    : iconButton("pause", "Pause", act("pause"));
}
