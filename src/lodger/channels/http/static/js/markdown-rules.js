// The parser, less all that hides or rewrites text. channels/markdown/rules.py has the same rules.

import "../vendor/markdown-it.js";

const MAX_CHARS = 200_000;
const MAX_STEPS = 40_000;
const MAX_LEVEL = 40; // a quotation takes one level, a list two
const MAX_COLUMNS = 40;
const MAX_ADDRESS = 2048;

const LINK =
  /((?<!\S)!)?\[((?:[^[\]]|\[[^[\]]*\])*)\]\(((?:https?:\/\/|mailto:)(?:[^\s()]|\([^\s()]*\))+)\)/iy;
const BARE_ADDRESS = /(\bhttps?:\/\/[^\s<>"]+)/i;
const CRON = /^\* \*[ /]/;
const TOO_INTRICATE = Symbol();

const parser = globalThis.markdownit({ html: false });
parser.disable(["reference", "escape", "entity", "autolink", "image"]);
const [stockTable] = parser.block.ruler.getRules("");
parser.block.ruler.before("table", "count", countStep, { alt: ["paragraph", "blockquote", "list"] });
parser.block.ruler.before("table", "typed", tooDeepOrCron);
parser.block.ruler.at("table", table, { alt: ["paragraph"] });
parser.inline.ruler.before("text", "count", countStep);
parser.inline.ruler.at("link", link);
parser.inline.ruler2.before("fragments_join", "marks", keepMeantMarks);
parser.core.ruler.push("addresses", linkAddresses);

/** Null if it would take too long. A token of type `typed` holds lines to show as they are. */
export function tokenize(text) {
  if (text.length > MAX_CHARS) return null;
  const env = { steps: text.match(/[*~|\n]/g)?.length ?? 0 }; // one rule may take a run of these
  try {
    return parser.parse(text, env);
  } catch (error) {
    if (error === TOO_INTRICATE) return null;
    throw error;
  }
}

function countStep(state) {
  if (++state.env.steps + state.tokens.length > MAX_STEPS) throw TOO_INTRICATE;
  return false;
}

function line(state, number) {
  return state.src.slice(state.bMarks[number] + state.tShift[number], state.eMarks[number]);
}

function keep(state, start, end, type) {
  state.push(type, "p", 0).content = state.getLines(start, end, state.blkIndent, false);
  state.line = end;
  return true;
}

function tooDeepOrCron(state, start) {
  const asTyped = state.level >= MAX_LEVEL || CRON.test(line(state, start));
  return asTyped && keep(state, start, start + 1, "typed");
}

function cells(row) {
  const inner = row.trim().replaceAll("\\|", "x");
  return inner.replace(/^\||\|$/g, "").split("|").length;
}

/** The stock rule drops the cells of a row that outruns the header. */
function table(state, start, end, silent) {
  const before = state.tokens.length;
  const found = stockTable(state, start, end, silent);
  if (!found || silent) return found;
  const most = Math.min(cells(line(state, start + 1)), MAX_COLUMNS);
  for (let number = start; number < state.line; number++) {
    if (cells(line(state, number)) <= most) continue;
    state.env.steps += state.tokens.splice(before).length;
    return keep(state, start, state.line, "code_block");
  }
  return true;
}

/** Only to the web, so that `handlers[0](event)` is no link. */
function link(state) {
  LINK.lastIndex = state.pos;
  const found = !state.linkLevel && LINK.exec(state.src);
  if (!found) return false;
  const [whole, bang = "", label, href] = found;
  const [start, end, limit] = [state.pos + bang.length + 1, state.pos + whole.length, state.posMax];
  const content = label.trim() ? "" : href;
  const opening = { attrs: [["href", href]], info: bang && "image", content };
  Object.assign(state.push("link_open", "a", 1), opening);
  Object.assign(state, { pos: start, posMax: start + label.length, linkLevel: 1 });
  state.md.inline.tokenize(state);
  Object.assign(state, { pos: end, posMax: limit, linkLevel: 0 });
  state.push("link_close", "a", -1);
  return true;
}

/** Turns back into text the marks of `__init__.py`, `2*3*4`, `*.py,*.md` and "don`t". */
function keepMeantMarks(state) {
  const tokens = state.tokens.filter((token) => token.type !== "text" || token.content);
  const texts = tokens.map((token) => (token.type === "text" ? token.content : ""));
  const [firstOf, lastOf] = [(at) => texts[at]?.[0] ?? "", (at) => texts[at]?.at(-1) ?? ""];
  const opened = [];
  tokens.forEach((token, at) => {
    const { markup } = token;
    if (token.type === "code_inline" && /[a-z0-9]/i.test(lastOf(at - 1)))
      Object.assign(token, { type: "text", content: markup + token.content + markup });
    else if (token.nesting === 1) opened.push(at);
    else if (token.nesting === -1) {
      const start = opened.pop();
      const around = [lastOf(start - 1), firstOf(start + 1), lastOf(at - 1), firstOf(at + 1)];
      if (token.tag === "a" || (opened.length < MAX_LEVEL && isStyle(markup, ...around))) return;
      for (const mark of [tokens[start], token])
        Object.assign(mark, { type: "text", content: markup, nesting: 0 });
    }
  });
}

function isStyle(mark, before, first, last, after) {
  if (mark.includes("_") || /(?![([])[!-~]/.test(before) || /\d/.test(after)) return false;
  if (mark === "*") return !(/[./]/.test(first) || /[\\/(]/.test(last) || /[a-z]/i.test(after));
  return last !== "/" || first !== "/";
}

/** A bare address becomes a link, and stays as it is written. */
function linkAddresses(state) {
  const make = (type, tag, nesting, more) =>
    Object.assign(new state.Token(type, tag, nesting), more);
  const text = (content) => make("text", "", 0, { content });
  const linked = (piece, index) => {
    if (index % 2 === 0 || piece.length > MAX_ADDRESS) return text(piece);
    const tail = piece.includes("(") ? /[.,;:!?']$/ : /[.,;:!?')\]]{1,3}$/;
    const href = piece.replace(tail, "");
    const opening = make("link_open", "a", 1, { attrs: [["href", href]], content: href });
    return [opening, make("link_close", "a", -1), text(piece.slice(href.length))];
  };
  for (const inline of state.tokens.filter((token) => token.children)) {
    let depth = 0;
    inline.children = inline.children.flatMap((token) => {
      if (token.tag === "a") depth += token.nesting;
      if (depth || token.type !== "text") return token;
      return token.content.split(BARE_ADDRESS).flatMap(linked);
    });
  }
}
