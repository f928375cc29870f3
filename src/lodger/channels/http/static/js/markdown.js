// Markdown to elements, straight from the parser's tokens: no HTML is ever made or parsed.

import "../vendor/markdown-it.js";
import { copyButton } from "./clipboard.js";
import { h } from "./dom.js";

const SAFE_LINK = /^(https?:\/\/|mailto:)/i;
const parser = globalThis.markdownit({ html: false, linkify: true, breaks: true });
parser.linkify.set({ fuzzyLink: false }); // "setup.py" and "notes.md" are files, not sites

export function markdown(text) {
  const root = h("div.markdown", { dir: "auto" });
  build(parser.parse(text, {}), root);
  return root;
}

function build(tokens, root) {
  const open = [root];
  for (const token of tokens.filter((token) => !token.hidden)) {
    const parent = open.at(-1);
    if (token.nesting === 1) open.push(parent.appendChild(container(token)));
    else if (token.nesting === -1) open.pop();
    else if (token.type === "inline") build(token.children, parent);
    else parent.append(leaf(token));
  }
}

function container(token) {
  if (token.tag === "a") return link(token.attrGet("href"));
  const align = token.attrGet("style")?.split(":")[1];
  return h(token.tag, { start: token.attrGet("start"), "data-align": align });
}

function leaf(token) {
  switch (token.type) {
    case "code_inline":
      return h("code", {}, token.content);
    case "code_block":
    case "fence":
      return codeBlock(token.content.replace(/\n$/, ""), token.info.trim().split(/\s/)[0]);
    case "softbreak":
    case "hardbreak":
    case "hr":
      return h(token.tag);
    case "image": // loading it would tell a stranger's server whatever its address holds
      return link(token.attrGet("src"), `[Image: ${token.content || "not loaded"}]`);
    default:
      return token.content;
  }
}

function link(href, text) {
  if (!SAFE_LINK.test(href)) return h("span", {}, text);
  return h("a", { href, title: href, target: "_blank", rel: "noopener noreferrer nofollow" }, text);
}

function codeBlock(code, language) {
  const caption = h("figcaption", {}, h("span", {}, language), copyButton("Copy code", code));
  return h("figure.code", { dir: "ltr" }, caption, h("pre", { tabindex: 0 }, h("code", {}, code)));
}
