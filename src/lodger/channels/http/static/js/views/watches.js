import { api, path } from "../api.js";
import { copyButton } from "../clipboard.js";
import { confirmThen, field, openDialog, openForm } from "../dialog.js";
import { badge, h, iconButton } from "../dom.js";
import { zonedMoment } from "../format.js";
import { icon } from "../icons.js";
import { loaded, panel, row, rows } from "./panel.js";
import { historyButton, lastRunBadge } from "./runs.js";
import { placesField, taskField, tellSaved, withPlaces } from "./schedule-form.js";
import { pauseButton, scheduleButtons } from "./schedules.js";
import { openPreviewedForm } from "./time-preview.js";

export const watches = { title: "Watches", icon: "eye", show };

function show() {
  const reload = () => Promise.all([watched.reload(), hooks.reload()]);
  const watched = loaded(
    () => api("GET", "api/watches"),
    (all) => rows(all, (watch) => watchRow(watch, reload), "Nothing is watched."),
  );
  const hooks = loaded(
    () => api("GET", "api/hooks"),
    (all) => rows(all, (hook) => hookRow(hook, reload), "There are no webhooks."),
  );
  const toolbar = h(
    "div.toolbar",
    {},
    h("button.button.primary", { onclick: () => addWatch(reload) }, icon("plus"), "New watch"),
    h("button.button", { onclick: () => addHook(reload) }, icon("plus"), "New webhook"),
  );
  const intro =
    "A watch tells you when something changes. A webhook lets another program tell lodger.";
  return panel(intro, toolbar, watched, h("h2", {}, "Webhooks"), hooks);
}

function watchRow(watch, reload) {
  const { task, source, when, next, state, failure } = watch;
  const health = failure ? badge("failing", "bad") : lastRunBadge(watch);
  return row(
    [task, state === "paused" && badge("paused", "warn"), health],
    [
      source && `${source} · `,
      when,
      next && ` · next ${zonedMoment(next)}`,
      failure && h("div", {}, failure),
    ],
    scheduleButtons(watch, reload, "Look now", "Remove this watch?"),
  );
}

function hookRow(hook, reload) {
  const { name, task, state, waiting } = hook;
  const remove = () =>
    confirmThen("Remove this webhook?", `Its token stops working: ${name}`, "Remove", () =>
      api("DELETE", path`api/hooks/${name}`).then(reload),
    );
  return row(
    [task, state === "paused" && badge("paused", "warn")],
    [`POST ${hook.path}`, waiting > 0 && ` · ${waiting} waiting`],
    pauseButton(hook, reload),
    historyButton(hook),
    iconButton("trash", "Remove", remove),
  );
}

async function addWatch(reload) {
  const fields = [
    field(
      "Source",
      h("input", { name: "source", required: true }),
      "An address, a file, “mail”, or “exec:” and a command, which runs with your rights",
    ),
    taskField("", "“Tell me if the backup failed”"),
    field("Every", h("input", { name: "every", value: "15 minutes", required: true })),
    await placesField(),
  ];
  const draft = ({ source, every }) => (every.trim() ? { source, every } : null);
  async function save(values, { readAt }) {
    tellSaved(await api("POST", "api/watches", { ...withPlaces(values), readAt }));
    await reload();
  }
  const url = "api/watches/preview";
  openPreviewedForm({ title: "New watch", fields, action: "Watch", url, draft, save });
}

async function addHook(reload) {
  const fields = [
    field("Name", h("input", { name: "name", required: true }), "Letters, digits, - and _"),
    taskField("", "“Tell me which service is down”"),
    await placesField(),
  ];
  openForm("New webhook", fields, "Add", async (values) => {
    const hook = await api("POST", "api/hooks", withPlaces(values));
    const address = new URL(`.${hook.path}?token=${hook.token}`, document.baseURI).href;
    await reload();
    openDialog(
      "The webhook's address",
      h("p", {}, "Send POST requests here. Copy it now: its token is not shown again."),
      h("p.wrap", {}, h("code", {}, address), copyButton("Copy the address", address)),
    );
  });
}
