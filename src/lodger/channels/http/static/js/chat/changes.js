// What a turn changed: a diff that opens, and a button to undo or redo it.

import { api } from "../api.js";
import { badge, fill, h } from "../dom.js";
import { literal, number, plural } from "../format.js";
import { icon } from "../icons.js";
import { markdown } from "../markdown.js";

const ACTIONS = {
  created: ["Added", "good"],
  changed: ["Edited", "plain"],
  replaced: ["Edited", "plain"],
  moved: ["Moved", "plain"],
  deleted: ["Removed", "bad"],
};
const SIGNS = { "+": "ins", "-": "del", " ": "span" };
const CHECK_MS = 5000;

// A conversation may hold hundreds of these, so only those in sight ask the server.
const inSight = new Set();
const watcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    inSight[isIntersecting ? "add" : "delete"](target);
    if (isIntersecting) target.check();
  }
});
// An undo on another channel, or a copy that expires, sends no event.
setInterval(() => document.hidden || checkChanges(), CHECK_MS);

export function checkChanges() {
  for (const element of inSight) element.isConnected ? element.check() : inSight.delete(element);
}

/** `changes` are the record's. `onChange` is called after an undo or a redo. */
export function changesView({ turnId, changes }, onChange = () => {}) {
  const [title, controls, list] = [h("span.line"), h("div.actions"), h("div.change-list")];
  const [remarks, report] = [h("div.change-remarks"), h("div.change-report", { role: "status" })];
  const details = h("details", { ontoggle: refresh }, h("summary", {}, icon("chevron"), title), list);
  const element = h("section.changes", { "aria-label": "Changes" }, details, controls, remarks, report);
  const [undo, redo] = [actionButton("Undo", "undo"), actionButton("Redo", "redo")];
  const load = (lines) => api("GET", `api/turns/${turnId}/changes?lines=${lines}`);
  let [newest, isBusy, isChecking] = [0, false, false];

  async function refresh() {
    const mine = ++newest;
    const found = await load(details.open).catch(({ message }) => unknown(message));
    if (mine === newest) render(found);
  }

  /** Leaves what is shown alone unless its state has changed. */
  async function check() {
    if (isBusy || isChecking) return;
    isChecking = true;
    const { state } = element.dataset;
    const found = state === "unknown" ? {} : await load(false).catch(() => ({ state }));
    if (found.state !== state && !isBusy) await refresh();
    isChecking = false;
  }

  function render({ state, changes: detailed, remarks: notes }) {
    const items = detailed.length ? detailed : changes.map((change) => ({ change }));
    title.textContent = summary(items.map(({ change }) => change));
    element.dataset.state = state;
    fill(list, items.map(changeView));
    fill(remarks, notes.map((note) => h("p", {}, literal(note))));
    fill(
      controls,
      state === "applied" && undo,
      state === "undone" && [badge("Undone"), redo],
      state === "unavailable" && badge("Can’t be undone"),
    );
  }

  function actionButton(label, verb, answer = null) {
    // The second half of a double click would land on whichever button came next.
    const onclick = ({ detail }) => detail > 1 || isBusy || act(verb, answer);
    return h("button.button", { type: "button", onclick }, label);
  }

  async function act(verb, answer) {
    const hadFocus = element.contains(document.activeElement);
    isBusy = element.ariaBusy = true;
    try {
      const { outcome, message, complete } = await api("POST", `api/turns/${turnId}/${verb}`, { answer });
      fill(report, !complete && [markdown(message), waysOn(verb, outcome)]);
      if (outcome !== "asking") await onChange();
    } catch (error) {
      fill(report, h("p.problem", {}, error.message));
    }
    await refresh();
    if (report.firstChild) report.scrollIntoView({ block: "nearest" });
    isBusy = element.ariaBusy = false;
    if (hadFocus && document.activeElement === document.body) details.firstChild.focus();
  }

  function waysOn(verb, outcome) {
    if (outcome !== "asking" && outcome !== "failed") return null;
    return h(
      "div.actions",
      {},
      actionButton(`Keep that and ${verb} the rest`, verb, "keep"),
      outcome === "asking" && actionButton("Overwrite it", verb, "overwrite"),
      h("button.button", { type: "button", onclick: () => fill(report) }, "Cancel"),
    );
  }

  render(unknown());
  element.check = check;
  watcher.observe(element);
  return element;
}

function unknown(...remarks) {
  return { state: "unknown", changes: [], remarks };
}

function summary(changes) {
  const counts = ["file", "fact", "schedule"].map((kind) => {
    const ofKind = changes.filter((change) => change.kind === kind);
    const named = new Set(ofKind.map(({ name }) => name).filter(Boolean));
    const count = ofKind.reduce((sum, { name, count = 1 }) => sum + (name ? 0 : count), named.size);
    return count && plural(count, kind);
  });
  return `Changed ${counts.filter(Boolean).join(", ")}`;
}

function changeView({ change: { kind, action, name, to, count = 1, lost }, lines = [], note }) {
  const what = !name ? plural(count, `more ${kind}`) : to ? `${name} → ${to}` : name;
  const label = kind === "file" || !lines.length ? literal(what) : `A ${kind}`;
  const notes = [note, lost && "No copy was kept, so undo can’t bring it back."].filter(Boolean);
  return h(
    "div.change",
    {},
    h("p.change-name", {}, badge(...ACTIONS[action]), h("span.wrap", {}, label)),
    lines.length && h("pre.diff", { tabindex: 0 }, lines.map(lineView)),
    notes.length && h("p.muted.small", {}, notes.join(" ")),
  );
}

function lineView(line) {
  const [sign, text] = [line[0], literal(line.slice(1))];
  if (sign === "@") return h("span.skip", {}, `Line ${number(Number(text))}`);
  return h(SIGNS[sign], {}, text);
}
