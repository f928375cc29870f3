import { api } from "../api.js";
import { badge, h } from "../dom.js";
import { icon } from "../icons.js";
import { markdown } from "../markdown.js";
import { loaded, panel, row, rows, withCode } from "./panel.js";
import { addBriefing } from "./schedule-form.js";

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
    h("button.button.primary", { onclick: addBriefing }, icon("clock"), "Send it every day"),
    h("button.button", { onclick: refresh }, icon("history"), "Refresh"),
  );
  const intro = "Your calendar, reminders, mail and feeds. Looking here marks nothing as read.";
  return panel(intro, toolbar, day, h("h2", {}, "Connections"), connections);
}

function connectionRow({ name, state, text }) {
  return row([NAMES[name], badge(...STATES[state])], withCode(text));
}
