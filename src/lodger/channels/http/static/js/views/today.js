import { api } from "../api.js";
import { field, openForm } from "../dialog.js";
import { badge, h } from "../dom.js";
import { zonedMoment } from "../format.js";
import { icon } from "../icons.js";
import { markdown } from "../markdown.js";
import { toast } from "../toast.js";
import { loaded, panel, row, rows, withCode } from "./panel.js";

const NAMES = {
  mail: "Mail",
  calendar: "Calendar",
  weather: "Weather",
  feeds: "Feeds",
  todo: "To-do file",
};
const STATES = { ok: ["works", "good"], failed: ["failing", "bad"], off: ["not set up"] };
const GENTLY = { every: 300 }; // each look goes out to the mail server, the calendar and the feeds

export const today = { title: "Today", icon: "sun", show };

function show() {
  const day = loaded(
    () => api("GET", "api/briefing"),
    ({ text }) => h("div.card", {}, markdown(text)),
    GENTLY,
  );
  const connections = loaded(
    () => api("GET", "api/connections"),
    (all) => rows(all, connectionRow, "Only the owner has connections."),
    GENTLY,
  );
  const refresh = () => Promise.all([day.reload(), connections.reload()]);
  const toolbar = h(
    "div.toolbar",
    {},
    h("button.button.primary", { onclick: schedule }, icon("clock"), "Send it every day"),
    h("button.button", { onclick: refresh }, icon("history"), "Refresh"),
  );
  const intro = "Your calendar, reminders, mail and feeds. Looking here marks nothing as read.";
  return panel(intro, toolbar, day, h("h2", {}, "Connections"), connections);
}

function connectionRow({ name, state, text }) {
  return row([NAMES[name], badge(...STATES[state])], withCode(text));
}

function schedule() {
  const when = h("input", { name: "when", value: "every day at 7am", required: true });
  openForm("Send me a briefing", field("When", when), "Schedule", async (values) => {
    const briefing = { ...values, task: "Give me my briefing", kind: "briefing" };
    const { next } = await api("POST", "api/schedules", briefing);
    toast(`Next: ${zonedMoment(next)}`);
  });
}
