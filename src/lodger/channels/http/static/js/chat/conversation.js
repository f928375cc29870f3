// One conversation's state. The store is the truth; live events only say when to read it again.

import { api, path } from "../api.js";
import { listen } from "../live.js";
import { onOverview, overview } from "../overview.js";

const PAGE = 50;
const MOST = 10_000; // that the server gives at once
const EMPTY = { title: "", records: [], unfinished: [], approvals: [], uploads: {} };

export class Conversation {
  stored = EMPTY;
  loaded = false;
  #commands = []; // slash commands' records, which the server doesn't keep
  #limit = PAGE;
  #newest = 0;
  #around;

  /** `id` is empty until a new conversation's first message. `around` is where to open it. */
  constructor(id, around, onChange, signal) {
    this.#around = around;
    Object.assign(this, { id, onChange, signal });
    listen((heard) => this.#hear(heard), signal);
    onOverview(() => this.#isStale() && this.#loadQuietly(), signal);
  }

  get url() {
    return path`api/conversations/${this.id}`;
  }

  async load() {
    const mine = ++this.#newest;
    const query = path`?limit=${Math.min(this.#limit, MOST)}&around=${this.#around}`;
    const stored = this.id ? await api("GET", this.url + query).catch(ifMissing) : EMPTY;
    if (mine !== this.#newest || this.signal.aborted) return;
    Object.assign(this, { stored, loaded: true });
    this.onChange();
  }

  loadMore() {
    this.#limit += 4 * PAGE;
    return this.load();
  }

  loadEnd() {
    [this.#around, this.#limit] = ["", PAGE];
    return this.load();
  }

  /** Takes in the server's answer to a message. */
  accept(turn) {
    this.id = turn.sessionId;
    this.#around = "";
    if (!turn.turnId) this.#commands.push(turn.record);
    return this.#loadQuietly();
  }

  /** Each is { key, turnId, asked, checkpoints, record }; one that still runs has no record. */
  exchanges() {
    const { records, unfinished, uploads, hasLater } = this.stored;
    const exchanges = new Map();
    const message = (turnId, text) => ({ turnId, text, uploads: uploads[turnId] ?? [] });
    const open = (key, turnId, text) => {
      const asked = [message(turnId, text)];
      if (!exchanges.has(key)) exchanges.set(key, { key, turnId, asked, checkpoints: [] });
      return exchanges.get(key);
    };
    for (const record of [...records, ...this.#commands].sort((a, b) => a.ts.localeCompare(b.ts))) {
      const { turnId, userInput, answeredWith } = record;
      const host = exchanges.get(answeredWith);
      if (host) host.asked.push(message(turnId, userInput));
      else if (record.status === "checkpoint_reached")
        open(turnId, turnId, userInput).checkpoints.push(record);
      else open(turnId || `${record.ts} ${record.response}`, turnId, userInput).record = record;
    }
    for (const { turnId, userInput } of hasLater ? [] : unfinished) open(turnId, turnId, userInput);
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
    if (rest.length === unfinished.length || this.stored.hasLater) return;
    this.stored = { ...this.stored, records: [...records, record], unfinished: rest };
    if (records.length >= this.#limit) this.#limit += 1;
  }

  #isStale() {
    const listed = overview.conversations.find(({ id }) => id === this.id);
    const { unfinished, updated = "", title } = this.stored;
    return unfinished.length > 0 || (listed && (listed.updated > updated || listed.title !== title));
  }

  #loadQuietly() {
    return this.load().catch(() => {}); // the next poll tries again
  }
}

function ifMissing(error) {
  if (error.status === 404) return EMPTY;
  throw error;
}
