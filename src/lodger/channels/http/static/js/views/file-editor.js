// Edits one text file. A save never overwrites a change that the person has not been shown.

import { api, path } from "../api.js";
import { changesView } from "../chat/changes.js";
import { confirmThen, field, openForm } from "../dialog.js";
import { fill, h, iconButton } from "../dom.js";
import { baseName } from "../format.js";
import { listen } from "../live.js";
import { fileDrafts } from "./file-drafts.js";
import { downloadFile, fileLink, sizeInWords, trail } from "./file-parts.js";

const REMOVED = { version: null, text: "" };

export function fileEditor(file, signal) {
  return new FileEditor(file, signal).element;
}

class FileEditor {
  #input = h("textarea", { spellcheck: "false", autocapitalize: "off", dir: "auto", hidden: true });
  #status = h("span.muted.small", { role: "status" }, "Loading…");
  #save = h("button.button.primary", { hidden: true, onclick: () => this.#store() }, "Save");
  #discard = h("button.button", { hidden: true, onclick: () => this.#askToDiscard() }, "Discard");
  #notice = h("div.file-notice", { role: "alert" });
  #lastSave = h("div.last-save");
  #file;
  #drafts;
  #onDisk = REMOVED; // as it was last read or saved
  #base = {}; // the version and the encoding that the typed text started from
  #isSaving = false;
  #newest = 0; // an answer to an earlier request is out of date

  constructor(file, signal) {
    this.#file = file;
    this.#input.ariaLabel = `Text of ${baseName(file)}`;
    this.#input.oninput = () => this.#changed();
    const download = iconButton("download", "Download", () => downloadFile(file));
    const actions = h("div.actions", {}, this.#status, download, this.#discard, this.#save);
    const header = h("div.file-header", {}, trail(file), actions);
    this.element = h("div.scroller.file-editor", {}, header, this.#notice, this.#input, this.#lastSave);
    addEventListener("keydown", (event) => this.#onKey(event), { signal });
    const catchUp = () => this.#isEdited || this.#isSaving || this.#load();
    addEventListener("focus", catchUp, { signal });
    listen(({ event }) => event.type === "done" && catchUp(), signal);
    this.#load();
  }

  get #isEdited() {
    return this.#input.value !== this.#onDisk.text;
  }

  async #load() {
    const mine = ++this.#newest;
    let found;
    try {
      this.#drafts ??= await fileDrafts();
      found = await api("GET", path`api/workspace/text?path=${this.#file}`);
    } catch (error) {
      if (mine !== this.#newest) return;
      const isGone = [400, 404].includes(error.status) && this.#drafts?.get(this.#file);
      if (!isGone) return this.#cannotEdit(error.message);
      found = REMOVED;
    }
    if (mine !== this.#newest) return;
    const draft = this.#drafts.get(this.#file);
    if (found.problem && !draft)
      return this.#cannotEdit(`${found.problem} You can download it (${sizeInWords(found.size)}).`);
    const { text, version, encoding } = draft && draft.text !== found.text ? draft : found;
    [this.#onDisk, this.#base] = [found, { version, encoding }];
    if (this.#input.value !== text) this.#input.value = text;
    this.#input.hidden = this.#save.hidden = false;
    this.#input.readOnly = Boolean(found.readOnly && !draft);
    fill(this.#notice, version !== found.version && this.#conflict());
    this.#showLastSave(found.lastSave);
    this.#changed();
  }

  #cannotEdit(reason) {
    this.#status.textContent = "";
    const hasText = !this.#input.hidden && this.#isEdited;
    this.#input.hidden = this.#save.hidden = this.#discard.hidden = !hasText;
    fill(this.#notice, h("p.wrap", {}, reason));
  }

  #changed() {
    const isEdited = this.#isEdited;
    if (isEdited) this.#drafts.set(this.#file, { ...this.#base, text: this.#input.value });
    else this.#drafts.drop(this.#file);
    this.#save.disabled = !isEdited || this.#isSaving;
    this.#discard.hidden = !isEdited;
    this.#status.textContent = isEdited ? "Unsaved" : this.#input.readOnly ? "Read-only" : "Saved";
  }

  #onKey(event) {
    if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "s") return;
    event.preventDefault();
    if (!this.#save.hidden && !this.#save.disabled) this.#store();
  }

  async #store(base = this.#base) {
    if (this.#isSaving) return;
    const text = this.#input.value;
    this.#isSaving = this.#save.disabled = true;
    this.#newest++;
    try {
      const saved = await api("PUT", "api/workspace/text", { path: this.#file, text, ...base });
      this.#base = { ...base, version: saved.version };
      this.#onDisk = { ...this.#base, text };
      fill(this.#notice);
      if (saved.turnId) this.#showLastSave(saved.turnId);
    } catch (error) {
      if (error.status === 409) await this.#load();
      else fill(this.#notice, this.#failure(error, base));
    }
    this.#isSaving = false;
    // If the file was left and opened again meanwhile, the draft may be newer than this text.
    if (this.element.isConnected || this.#drafts.get(this.#file)?.text === text) this.#changed();
  }

  #failure({ message, status }, base) {
    const mayBeEncoding = status === 400 && base.encoding && base.encoding !== "utf-8";
    const convert = () => this.#store({ ...base, encoding: "utf-8" });
    return [
      h("p.wrap", {}, message),
      h("div.actions", {}, mayBeEncoding && action("Save as UTF-8", convert), this.#copyButton()),
    ];
  }

  #conflict() {
    const { version, encoding, text, problem } = this.#onDisk;
    const what = version === null ? "removed" : "changed";
    const replace = () => this.#store({ version, encoding });
    return [
      h("p", {}, `This file was ${what} since you began to edit it. Your text is below, unsaved.`),
      version && h("details", {}, h("summary", {}, "Show the file as it is now"), h("pre", {}, text)),
      h(
        "div.actions",
        {},
        this.#copyButton(),
        !problem && action(version ? "Replace it with mine" : "Create it again", replace),
      ),
    ];
  }

  #copyButton() {
    const value = this.#file.replace(/(?<=[^/])(\.[^./]+)?$/, " (my version)$1");
    const name = () => field("Name", h("input", { name: "name", value, required: true }));
    const saveCopy = async ({ name }) => {
      await api("PUT", "api/workspace/text", { path: name, text: this.#input.value });
      this.#drafts.drop(this.#file);
      if (location.hash === fileLink(name)) await this.#load();
      else location.hash = fileLink(name);
    };
    return action("Save mine as a copy", () => openForm("Save a copy", name(), "Save", saveCopy));
  }

  #askToDiscard() {
    confirmThen("Discard your text?", "What you have not saved will be lost.", "Discard", () => {
      this.#drafts.drop(this.#file);
      this.#input.value = this.#onDisk.text;
      return this.#load();
    });
  }

  #showLastSave(turnId) {
    if (!turnId || this.#lastSave.dataset.turn === `${turnId}`) return;
    this.#lastSave.dataset.turn = turnId;
    const changes = [{ kind: "file", action: "changed", name: this.#file }];
    const view = changesView({ turnId, changes }, () => this.#load());
    fill(this.#lastSave, h("p.label", {}, "Your last save"), view);
  }
}

function action(label, onclick) {
  return h("button.button", { type: "button", onclick }, label);
}
