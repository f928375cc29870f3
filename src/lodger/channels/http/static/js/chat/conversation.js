// One conversation's state. The store is the truth; live events only say when to read it again.

import { api, path } from "../api.js";
import { listen } from "../live.js";
import { markSeen, onOverview, overview } from "../overview.js";

const PAGE = 50;
const EMPTY = { title: "", records: [], unfinished: [], approvals: [], uploads: {} };

export class Conversation {
  stored = EMPTY;
  loaded = false;
  #commands = []; // slash commands' records, which the server doesn't keep
  #limit = PAGE;
  #newest = 0;

  /** `id` is empty until a new conversation's first message. */
  constructor(id, onChange, signal) {
    Object.assign(this, { id, onChange, signal });
    listen((heard) => this.#hear(heard), signal);
    onOverview(() => this.#isStale() && this.#loadQuietly(), signal);
  }

  get url() {
    return path`api/conversations/${this.id}`;
  }

  get hasEarlier() {
    return this.stored.records.length >= this.#limit;
  }

  async load() {
    const mine = ++this.#newest;
    const stored = this.id
      ? await api("GET", `${this.url}?limit=${this.#limit}`).catch(ifMissing)
      : EMPTY;
    if (mine !== this.#newest || this.signal.aborted) return;
    Object.assign(this, { stored, loaded: true });
    if (stored.updated) markSeen(this.id, stored.updated);
    this.onChange();
  }

  loadEarlier() {
    this.#limit += 4 * PAGE;
    return this.load();
  }

  /** Takes in the server's answer to a message. */
  accept(turn) {
    this.id = turn.sessionId;
    if (!turn.turnId) this.#commands.push(turn.record);
    return this.#loadQuietly();
  }

  /** Each is { key, turnId, asked, checkpoints, record }; one that still runs has no record. */
  exchanges() {
    const { records, unfinished, uploads } = this.stored;
    const exchanges = new Map();
    const open = (key, turnId, text) => {
      const asked = [{ text, uploads: uploads[turnId] ?? [] }];
      if (!exchanges.has(key)) exchanges.set(key, { key, turnId, asked, checkpoints: [] });
      return exchanges.get(key);
    };
    for (const record of [...records, ...this.#commands].sort((a, b) => a.ts.localeCompare(b.ts))) {
      const { turnId, userInput, answeredWith } = record;
      const host = exchanges.get(answeredWith);
      if (host) host.asked.push({ text: userInput, uploads: uploads[turnId] ?? [] });
      else if (record.status === "checkpoint_reached")
        open(turnId, turnId, userInput).checkpoints.push(record);
      else open(turnId || `${record.ts} ${record.response}`, turnId, userInput).record = record;
    }
    for (const { turnId, userInput } of unfinished) open(turnId, turnId, userInput);
    return [...exchanges.values()];
  }

  #hear({ sessionId, turnId, event }) {
    if (event.type !== "connected" && sessionId !== this.id) return;
    if (event.type === "done") this.#end(turnId, event.record);
    if (["connected", "started", "asking", "answered", "done"].includes(event.type))
      this.#loadQuietly();
    this.onChange();
  }

  /** At once, so that the reply doesn't blink while the store is read. */
  #end(turnId, record) {
    const { records, unfinished } = this.stored;
    const rest = unfinished.filter((turn) => turn.turnId !== turnId);
    if (rest.length === unfinished.length) return;
    this.stored = { ...this.stored, records: [...records, record], unfinished: rest };
    if (records.length >= this.#limit) this.#limit += 1;
  }

  #isStale() {
    const listed = overview.conversations.find(({ id }) => id === this.id);
    return this.stored.unfinished.length > 0 || listed?.updated > (this.stored.updated ?? "");
  }

  #loadQuietly() {
    return this.load().catch(() => {}); // the next poll tries again
  }
}

function ifMissing(error) {
  if (error.status === 404) return EMPTY;
  throw error;
}
