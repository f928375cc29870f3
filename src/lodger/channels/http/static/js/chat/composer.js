// The box to write in. A draft outlives a reload, and a send that is repeated runs once.

import { h, iconButton } from "../dom.js";
import { icon } from "../icons.js";
import { Attachments } from "./attachments.js";
import { recordButton } from "./recorder.js";
import { suggestions } from "./suggestions.js";

const isTouch = () => matchMedia("(pointer: coarse)").matches;

export class Composer {
  #input = h("textarea", {
    rows: 1,
    dir: "auto",
    placeholder: "Message lodger",
    "aria-label": "Message",
  });
  #attachments = new Attachments({
    onChange: () => this.#changed(),
    onTranscript: (text) => this.add(text),
  });
  #suggestions = suggestions(this.#input, () => this.#changed());
  #send = h("button.round.primary", { "aria-label": "Send", title: "Send (Enter)" }, icon("send"));
  #stop = h(
    "button.round",
    { type: "button", "aria-label": "Stop", title: "Stop (Esc)", hidden: true },
    icon("stop"),
  );
  #attempt = {}; // the last message tried, and its idempotency key
  #sending = false;

  /** `chat` has draftName(), send(message, key) and stop(). */
  constructor(chat, signal) {
    this.chat = chat;
    const attach = (files) => this.#attachments.add(files);
    const picker = h("input", { type: "file", multiple: true, hidden: true });
    const tools = [
      iconButton("attach", "Attach files", () => picker.click()),
      recordButton(attach, signal),
    ];
    this.element = h(
      "form.composer",
      { onsubmit: (event) => (event.preventDefault(), this.#submit()) },
      this.#suggestions.element,
      this.#attachments.element,
      this.#input,
      h("div.tools", {}, tools, picker, h("span.gap"), this.#stop, this.#send),
    );
    picker.onchange = () => (attach(picker.files), (picker.value = ""));
    this.#stop.onclick = () => (this.focusUnlessTouch(), chat.stop());
    this.#input.onkeydown = (event) => this.#onKey(event);
    this.#input.oninput = () => this.#changed();
    this.#input.onpaste = ({ clipboardData: pasted }) =>
      pasted.getData("text") || attach(pasted.files);
    acceptDrops(attach, signal);
    const draft = JSON.parse(sessionStorage.getItem(this.#draftKey())) ?? {
      message: "",
      uploads: [],
    };
    this.#input.value = draft.message;
    this.#attachments.paths = draft.uploads;
    requestAnimationFrame(() => this.#changed());
  }

  add(text) {
    this.#input.value = `${this.#input.value} ${text}`.trim();
    this.#input.focus();
    this.#changed();
  }

  /** On a phone, focus would raise the keyboard over the thread. */
  focusUnlessTouch() {
    if (!isTouch()) this.#input.focus();
  }

  setBusy(busy) {
    this.#stop.hidden = !busy;
  }

  #onKey(event) {
    if (event.isComposing || this.#suggestions.handleKey(event)) return;
    if (event.key === "Escape" && !this.#stop.hidden) this.chat.stop();
    if (event.key === "Enter" && !event.shiftKey && !isTouch()) {
      event.preventDefault();
      this.#submit();
    }
  }

  async #submit() {
    if (this.#send.disabled) return;
    const [message, draftKey] = [this.#message(), this.#draftKey()];
    const body = JSON.stringify(message);
    if (this.#attempt.body !== body)
      this.#attempt = { body, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
    this.#sending = this.#send.disabled = true;
    try {
      await this.chat.send(message, this.#attempt.key);
      sessionStorage.removeItem(draftKey);
      this.#attempt = {};
      this.#input.value = this.#input.value.replace(message.message, ""); // keeps what was typed since
      this.#attachments.paths = this.#attachments.paths.filter(
        (path) => !message.uploads.includes(path),
      );
    } finally {
      this.#sending = false;
      this.#changed();
    }
  }

  #changed() {
    const draft = this.#message();
    const isEmpty = !draft.message.trim() && !draft.uploads.length;
    this.#send.disabled = isEmpty || this.#sending || this.#attachments.isBusy;
    this.#input.style.height = "auto";
    this.#input.style.height = `${this.#input.scrollHeight}px`;
    this.#suggestions.update();
    if (isEmpty) sessionStorage.removeItem(this.#draftKey());
    else sessionStorage.setItem(this.#draftKey(), JSON.stringify(draft));
  }

  #message() {
    return { message: this.#input.value, uploads: this.#attachments.paths };
  }

  #draftKey() {
    return `lodger.draft.${this.chat.draftName()}`;
  }
}

function acceptDrops(attach, signal) {
  const take = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (event.type === "drop") attach(event.dataTransfer.files);
  };
  addEventListener("dragover", take, { signal });
  addEventListener("drop", take, { signal });
}
