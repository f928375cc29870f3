// Retry, and edit and resend. Before anything is sent, the user hears what it would replace.

import { api } from "../api.js";
import { openForm } from "../dialog.js";
import { h } from "../dom.js";
import { baseName, literal, plural } from "../format.js";
import { freshKey } from "./draft.js";

const MOST_LISTED = 8;
const KEPT = "The earlier version stays in this conversation, folded away.";

/** `onSent(turn)` takes in the new turn. */
export function resender(onSent) {
  let busy = false; // a double click asks once

  const withPreview = (act) => async (message) => {
    if (busy) return;
    busy = true;
    try {
      const [url, key] = [`api/turns/${message.turnId}`, { "Idempotency-Key": freshKey() }];
      const post = async (verb, body) => onSent(await api("POST", `${url}/${verb}`, body, key));
      await act(message, await api("GET", `${url}/retry`), post);
    } finally {
      busy = false;
    }
  };

  return { retry: withPreview(retry), edit: withPreview(edit) };
}

async function retry(_, preview, post) {
  const { later, changes, lasting } = preview;
  if (!later && !changes.length && !lasting.length) return post("retry", {});
  openForm("Answer this again?", consequences(preview), "Retry", ({ undo }) =>
    post("retry", { undo: Boolean(undo) }),
  );
}

function edit({ text, uploads }, preview, post) {
  const input = h("textarea.edited", { rows: 5, dir: "auto", "aria-label": "Your words" }, text);
  const files = uploads.map((file) => tickBox({ checked: true }, `Keep ${baseName(file)}`));
  const kept = () => uploads.filter((_, index) => files[index].control.checked);
  openForm("Edit and resend", [input, files, consequences(preview)], "Resend", ({ undo }) =>
    post("edit", { message: input.value, uploads: kept(), undo: Boolean(undo) }),
  );
  input.setSelectionRange(text.length, text.length);
  input.onkeydown = ({ key, ctrlKey, metaKey }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) input.form.requestSubmit();
  };
}

function consequences({ later, changes, lasting }) {
  const lost = later ? `lodger will go on from here, without the ${plural(later, "later message")}. ` : "";
  const undo = tickBox({ name: "undo", checked: !later }, "Take these changes back first");
  return [
    h("p.muted", {}, lost + KEPT),
    changes.length && deeds("These changes stand, unless you take them back:", changes, undo),
    lasting.length && deeds("These stand in any case, and may be done a second time:", lasting),
  ];
}

function deeds(lead, lines, choice) {
  const shown = lines.slice(0, MOST_LISTED);
  if (lines.length > MOST_LISTED) shown.push(`and ${lines.length - MOST_LISTED} more`);
  const items = shown.map((line) => h("li", {}, literal(line)));
  return h("div.deeds", {}, h("p", {}, lead), h("ul", {}, items), choice);
}

function tickBox(attributes, text) {
  return h("label.tick", {}, h("input", { type: "checkbox", ...attributes }), text);
}
