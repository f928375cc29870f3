// A form that shows how its time is read, and saves nothing but what it has shown.

import { api } from "../api.js";
import { openForm } from "../dialog.js";
import { fill, h } from "../dom.js";
import { moment } from "../format.js";

const TYPING_MS = 250;
const LONGEST_MS = 3_600_000;
const MEANINGS = {
  reminder: ["A reminder", "lodger sends you these words."],
  job: ["A job", "the agent does this task and reports."],
  watch: ["A watch", "you hear only if there is news."],
  briefing: ["A briefing", "lodger gathers your day."],
};
const SOURCES = {
  web: "It fetches ",
  file: "It reads the file ",
  command: "It runs, with your rights, ",
  mail: "It looks for new mail ",
};

/**
 * `draft(values)` is the body to post to `url`, or null while there is nothing to show.
 * `save(values, shown)` gets the preview that is on the screen.
 */
export function openPreviewedForm({ title, fields, action, url, draft, save }) {
  const box = h("div.preview", { role: "group", "aria-label": "Preview", "aria-live": "polite" });
  let [asked, newest, timer, result] = [undefined, 0, undefined, undefined];

  openForm(title, [fields, box], action, async (values) => {
    if (!result) throw new Error("Wait for the preview, and check it.");
    const { shown, error } = result;
    try {
      if (error) throw error;
      await save(values, shown);
    } catch (refusal) {
      if (refusal.status === 409 || (error && error.status !== 400)) update();
      throw refusal;
    }
  });
  const form = box.closest("form");
  const confirm = form.querySelector(".actions .primary");
  const body = () => draft(Object.fromEntries(new FormData(form)));

  async function update() {
    if (!form.isConnected) return;
    const [mine, wanted] = [++newest, body()];
    asked = JSON.stringify(wanted);
    const answer = !wanted
      ? { error: new Error("Give a time.") }
      : await api("POST", url, wanted).then(
          (shown) => ({ shown }),
          (error) => ({ error }),
        );
    if (mine !== newest) return;
    const { shown, error } = (result = answer);
    box.ariaBusy = "false";
    box.toggleAttribute("data-unread", Boolean(error));
    fill(box, shown ? described(shown) : wanted && h("p", {}, error.message));
    confirm.disabled = false;
    const untilFirst = shown && Date.parse(shown.runs[0]) - shown.readAt * 1000;
    clearTimeout(timer);
    if (untilFirst > 0 && untilFirst < LONGEST_MS) timer = setTimeout(update, untilFirst + 1000);
  }

  function awaitPreview(delay) {
    [newest, asked, result] = [newest + 1, JSON.stringify(body()), undefined];
    box.ariaBusy = "true";
    confirm.disabled = true;
    clearTimeout(timer);
    timer = setTimeout(update, delay);
  }

  form.addEventListener("input", () => {
    form.querySelector(".problem").textContent = "";
    if (JSON.stringify(body()) !== asked) awaitPreview(TYPING_MS);
  });
  awaitPreview(0);
}

function described({ kind, repeats, zone, runs, until, sourceKind, target }) {
  const [name, meaning] = MEANINGS[kind];
  const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const differs = (run) => timeThere(run) !== moment(run);
  const line = (run) =>
    h("li", {}, timeThere(run), differs(run) && h("span.muted", {}, `${timeHere(run)} for you`));
  const heading = repeats ? "Repeats. Next, in" : "Once, in";
  return [
    h("p", {}, h("strong", {}, name), `: ${meaning}`),
    sourceKind && h("p", {}, SOURCES[sourceKind], target && h("code", {}, target)),
    h("p", {}, runs.length ? `${heading} ${zoneName(zone)}:` : "It will not run again."),
    h("ul", {}, runs.map(line)),
    until && h("p", {}, `It ends on ${timeThere(until)}.`),
    runs.some(differs) && h("p.muted", {}, `This browser is in ${zoneName(own)}.`),
  ];
}

/** By the offset that the server gave, since a browser may not know the zone. */
function timeThere(iso) {
  return moment(iso.replace(/[+-]\d\d:\d\d$/, "Z"), "UTC");
}

/** With the day only if that differs too. */
function timeHere(iso) {
  const date = new Date(iso);
  const isSameDay = date.getDate() === Number(iso.slice(8, 10));
  return isSameDay ? date.toLocaleTimeString(undefined, { timeStyle: "short" }) : moment(iso);
}

/** In the name Etc/GMT-2, the sign is the opposite of the offset's. */
function zoneName(zone) {
  const [, sign, hours] = /^Etc\/GMT([+-])(\d+)$/.exec(zone) ?? [];
  if (hours) return `UTC${sign === "-" ? "+" : "-"}${hours}`;
  return zone.endsWith("UTC") ? "UTC" : `${zone.replaceAll("_", " ")} time`;
}
