// The hits of the sidebar's search, by conversation.

import { api, path } from "./api.js";
import { h, memo } from "./dom.js";
import { chatLink, moment } from "./format.js";
import { placesOf } from "./marks.js";

const PAGE = 20;
const LEAD_CHARS = 24; // before the first match, so that it falls within the two lines shown
const SPEAKERS = { user: "You", assistant: "lodger", tool: "A tool", notice: "Notice" };

export class SearchResults {
  words = "";
  #found = null; // null until the first answer
  #problem = "";
  #limit = PAGE;
  #widened = new Map(); // how many hits to show of a conversation, if more than its first few
  #rows = memo();
  #newest = 0;
  #isLoading = false;

  constructor(onChange) {
    this.onChange = onChange;
  }

  get isShown() {
    return Boolean(this.words && (this.#found || this.#problem));
  }

  search(words) {
    if (!words) this.#found = null;
    this.words = words;
    this.#limit = PAGE;
    this.#widened.clear();
    return this.#load();
  }

  /** A conversation may have been deleted or renamed anywhere, so only the server knows. */
  refresh() {
    if (this.words && !this.#isLoading) this.#load();
  }

  rows() {
    const row = (key, build) => this.#rows.get(JSON.stringify(key), build);
    const more = (key, label, act) => row(key, () => h("button.more", { onclick: act }, label));
    const groups = (this.#found ?? []).slice(0, this.#limit).map(({ sessionId, title, ...group }) => {
      const named = group.hits.find(({ role }) => role === "title");
      const said = group.hits.filter((hit) => hit !== named);
      return [
        row([sessionId, title, named?.words], () => titleRow(sessionId, title, named)),
        said.map((hit, at) => row([hit, at], () => hitRow(hit))),
        group.more && more([sessionId], "More in this conversation", () => this.#widen(sessionId)),
      ];
    });
    const rows = [
      this.#problem && h("p.problem", { role: "alert" }, this.#problem),
      groups,
      this.#found?.length === 0 && h("p.muted", {}, "Nothing matches."),
      this.#found?.length > this.#limit && more([], "Show more", () => this.#lengthen()),
    ];
    this.#rows.endPass();
    return rows;
  }

  #lengthen() {
    this.#limit += PAGE;
    this.#load();
  }

  #widen(sessionId) {
    this.#widened.set(sessionId, (this.#widened.get(sessionId) ?? 0) + PAGE);
    this.#load();
  }

  async #load() {
    const mine = ++this.#newest;
    this.#isLoading = true;
    const { found, error } = await this.#fetch().then(
      (found) => ({ found }),
      (error) => ({ error }),
    );
    if (mine !== this.#newest) return;
    this.#isLoading = false;
    this.#found = found ?? null;
    this.#problem = error?.message ?? "";
    this.onChange();
  }

  /** One more than is shown, to learn whether there are more. */
  async #fetch() {
    const { words } = this;
    if (!words) return null;
    const groups = await api("GET", path`api/search/conversations?q=${words}&limit=${this.#limit + 1}`);
    const widened = async (group) => {
      const most = this.#widened.get(group.sessionId);
      if (!most) return group;
      const url = path`api/search?q=${words}&sessionId=${group.sessionId}&limit=${most + 1}`;
      const hits = await api("GET", url);
      return { ...group, hits: hits.slice(0, most), more: hits.length > most };
    };
    return Promise.all(groups.map(widened));
  }
}

function titleRow(sessionId, title, hit) {
  const line = h("span.line", { dir: "auto" }, marked(title || sessionId, hit?.words ?? []));
  return h(`a.hit-title${hit ? ".hit" : ""}`, { href: chatLink(sessionId) }, line);
}

function hitRow({ sessionId, turnId, ts, role, snippet, words }) {
  const place = path`/${turnId || ts}/${[role, ...words].join(" ")}`;
  const href = chatLink(sessionId) + (turnId || role === "notice" ? place : "");
  // The reader may have scrolled away from the very hit that the address still names.
  const onclick = () => location.hash === href && dispatchEvent(new HashChangeEvent("hashchange"));
  const text = role === "assistant" ? snippet.replace(/\*\*|`+/g, "") : snippet;
  return h(
    "a.hit",
    { href, onclick },
    h("span.snippet", { dir: "auto" }, marked(fromFirstMatch(text, words), words)),
    h("small.line", {}, `${SPEAKERS[role]} · ${moment(ts)}`),
  );
}

function fromFirstMatch(text, words) {
  const [[first] = [0]] = placesOf(words, text);
  if (first <= 2 * LEAD_CHARS) return text;
  const space = text.indexOf(" ", first - LEAD_CHARS);
  return `…${text.slice(space >= 0 && space < first ? space + 1 : first)}`;
}

function marked(text, words) {
  const pieces = [];
  let done = 0;
  for (const [start, end] of placesOf(words, text)) {
    pieces.push(text.slice(done, start), h("mark", {}, text.slice(start, end)));
    done = end;
  }
  return [...pieces, text.slice(done)];
}
