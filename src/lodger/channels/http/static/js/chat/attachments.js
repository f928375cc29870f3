// Files on their way into a message. A recording becomes text instead.

import { api, path } from "../api.js";
import { fill, h, iconButton } from "../dom.js";
import { baseName } from "../format.js";
import { icon } from "../icons.js";

export class Attachments {
  element = h("div.files");
  #paths = [];
  #pending = new Set();

  constructor({ onChange, onTranscript }) {
    Object.assign(this, { onChange, onTranscript });
  }

  get isBusy() {
    return this.#pending.size > 0;
  }

  get paths() {
    return this.#paths;
  }

  set paths(paths) {
    this.#paths = paths;
    this.#render();
  }

  add(files) {
    for (const file of files) this.#take(file);
  }

  async #take(file) {
    const isVoice = file.type.startsWith("audio/");
    const chip = h(
      "span.chip.pending",
      {},
      h("span.line", {}, isVoice ? "Transcribing…" : file.name),
    );
    this.#pending.add(chip);
    this.#changed();
    try {
      const stored = await api(
        "POST",
        isVoice ? "api/transcriptions" : path`api/uploads?name=${file.name}`,
        file,
      );
      if (isVoice) this.onTranscript(stored.text);
      else this.#paths = [...this.#paths, stored.path];
    } finally {
      this.#pending.delete(chip);
      this.#changed();
    }
  }

  #changed() {
    this.#render();
    this.onChange();
  }

  #render() {
    const chip = (file) => {
      const remove = iconButton("close", `Remove ${baseName(file)}`, () => {
        this.#paths = this.#paths.filter((other) => other !== file);
        this.#changed();
      });
      return h("span.chip", {}, icon("file"), h("span.line", {}, baseName(file)), remove);
    };
    fill(this.element, this.#paths.map(chip), [...this.#pending]);
  }
}
