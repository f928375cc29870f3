// The box to write in. What is written there belongs to a draft.

import { h, iconButton } from "../dom.js";
import { icon } from "../icons.js";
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
  #suggestions = suggestions(this.#input, () => this.#typed());
  #send = h("button.round.primary", { "aria-label": "Send", title: "Send (Enter)" }, icon("send"));
  #stop = h(
    "button.round",
    { type: "button", "aria-label": "Stop", title: "Stop (Esc)", hidden: true },
    icon("stop"),
  );

  /** `chat` has send(message, key), stop(), and `tools` to show beside the composer's own. */
  constructor(draft, chat, signal) {
    Object.assign(this, { draft, chat });
    const attach = (files) => draft.attachments.add(files);
    const picker = h("input", { type: "file", multiple: true, hidden: true });
    const tools = [
      iconButton("attach", "Attach files", () => picker.click()),
      recordButton(attach, signal),
      chat.tools,
    ];
    this.element = h(
      "form.composer",
      { onsubmit: (event) => (event.preventDefault(), this.#submit()) },
      this.#suggestions.element,
      draft.attachments.element,
      this.#input,
      h("div.tools", {}, tools, picker, h("span.gap"), this.#stop, this.#send),
    );
    picker.onchange = () => (attach(picker.files), (picker.value = ""));
    this.#stop.onclick = () => (this.focusUnlessTouch(), chat.stop());
    this.#input.onkeydown = (event) => this.#onKey(event);
    this.#input.oninput = () => this.#typed();
    this.#input.onpaste = ({ clipboardData: pasted }) =>
      pasted.getData("text") || attach(pasted.files);
    acceptDrops(attach, signal);
    draft.addEventListener("change", () => this.#render(), { signal });
    this.#input.value = draft.text;
    requestAnimationFrame(() => this.#render());
  }

  add(text) {
    this.draft.add(text);
    this.#input.focus();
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
    if (this.draft.canSend) await this.draft.send(this.chat.send);
  }

  #typed() {
    this.draft.text = this.#input.value;
  }

  #render() {
    if (this.#input.value !== this.draft.text) this.#input.value = this.draft.text;
    this.#send.disabled = !this.draft.canSend;
    this.#input.style.height = "auto";
    this.#input.style.height = `${this.#input.scrollHeight}px`;
    this.#suggestions.update();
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
