// What is being written to one conversation. It outlives the view, so an upload or a send that
// ends after its reader has left still lands here. It outlives a reload too.

import { Attachments } from "./attachments.js";

const drafts = new Map(); // by conversation; that of a new one is under ""
const storageKey = (id) => `lodger.draft.${id}`;

export const freshKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

export function draftOf(id) {
  if (!drafts.has(id)) drafts.set(id, new Draft(id));
  return drafts.get(id);
}

export function discardDraft(id) {
  drafts.delete(id);
  sessionStorage.removeItem(storageKey(id));
}

// A reload would end an upload without a word.
addEventListener("beforeunload", (event) => {
  if ([...drafts.values()].some((draft) => draft.attachments.isBusy)) event.preventDefault();
});

class Draft extends EventTarget {
  attachments = new Attachments({
    onChange: () => this.#changed(),
    onTranscript: (text) => this.add(text),
  });
  #id;
  #text;
  #attempt; // the message last tried, and its idempotency key, until the server has answered
  #sending = false;

  constructor(id) {
    super();
    const stored = JSON.parse(sessionStorage.getItem(storageKey(id))) ?? {};
    [this.#id, this.#text, this.#attempt] = [id, stored.message ?? "", stored.attempt];
    this.attachments.paths = stored.uploads ?? [];
  }

  get text() {
    return this.#text;
  }

  set text(text) {
    this.#text = text;
    this.#changed();
  }

  get isEmpty() {
    return !this.#text.trim() && !this.attachments.paths.length;
  }

  get canSend() {
    return !this.isEmpty && !this.#sending && !this.attachments.isBusy;
  }

  add(text) {
    this.text = `${this.#text} ${text}`.trim();
  }

  /** `post(message, key)` gets the same key for the same message until it has succeeded. */
  async send(post) {
    const message = this.#message();
    const body = JSON.stringify(message);
    if (this.#attempt?.body !== body) this.#attempt = { body, key: freshKey() };
    this.#sending = true;
    this.#changed();
    try {
      await post(message, this.#attempt.key);
      this.#attempt = undefined;
      this.#text = this.#text.replace(message.message, ""); // keeps what was typed since
      const { paths } = this.attachments;
      this.attachments.paths = paths.filter((path) => !message.uploads.includes(path));
    } finally {
      this.#sending = false;
      this.#changed();
    }
  }

  /** Follows a new conversation to its id. False if that has a draft of its own already. */
  moveTo(id) {
    if (id === this.#id) return true;
    const there = draftOf(id);
    if (!there.isEmpty || there.attachments.isBusy) return false;
    discardDraft(this.#id);
    drafts.set((this.#id = id), this);
    this.#changed();
    return true;
  }

  #message() {
    return { message: this.#text, uploads: this.attachments.paths };
  }

  #changed() {
    if (drafts.get(this.#id) !== this) return; // its conversation was deleted
    if (this.isEmpty && !this.#sending) this.#attempt = undefined;
    this.dispatchEvent(new Event("change"));
    const stored = { ...this.#message(), attempt: this.#attempt };
    try {
      if (this.isEmpty) sessionStorage.removeItem(storageKey(this.#id));
      else sessionStorage.setItem(storageKey(this.#id), JSON.stringify(stored));
    } catch {
      sessionStorage.removeItem(storageKey(this.#id)); // too large to keep, but it can be sent
    }
  }
}
