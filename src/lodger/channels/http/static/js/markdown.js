// Markdown to elements, straight from the parser's tokens: no HTML is ever made or parsed.

import { copyButton } from "./clipboard.js";
import { h } from "./dom.js";
import { printable } from "./format.js";
import { tokenize } from "./markdown-rules.js";

export function markdown(text) {
  const source = printable(text);
  const root = h("div.markdown", { dir: "auto" });
  build(tokenize(source) ?? [], root);
  if (!root.textContent.trim()) root.replaceChildren(typed(source));
  return root;
}

function build(tokens, root) {
  const open = [root];
  for (const token of tokens.filter((token) => !token.hidden)) {
    const parent = open.at(-1);
    if (token.nesting === 1) open.push(enter(token, parent));
    else if (token.nesting === -1) open.pop();
    else if (token.type === "inline") build(token.children, parent);
    else parent.append(leaf(token));
  }
}

/** Adds a container, and returns the element that takes its content. */
function enter(token, parent) {
  if (token.tag === "a") return parent.appendChild(link(token));
  if (token.tag === "li" && token.info) {
    const number = h("span.number", {}, `${token.info}${token.markup} `); // never recounted
    return parent.appendChild(h("li", {}, number, h("div.item"))).lastChild;
  }
  const align = token.attrGet("style")?.split(":")[1];
  return parent.appendChild(h(token.tag, { "data-align": align }));
}

function leaf(token) {
  switch (token.type) {
    case "code_inline":
      return h("code", {}, token.content);
    case "code_block":
    case "fence":
      return codeBlock(token.content.replace(/\n$/, ""), token.info.trim());
    case "softbreak":
    case "hardbreak":
    case "hr":
      return h(token.tag);
    case "typed":
      return typed(token.content);
    default:
      return token.content;
  }
}

function typed(text) {
  return h("p.typed", {}, text);
}

/** An image is a link too: loading it would tell a stranger's server whatever its address holds. */
function link(token) {
  const href = token.attrGet("href");
  const attributes = { href, title: href, target: "_blank", rel: "noopener noreferrer nofollow" };
  return h("a", attributes, token.info === "image" && "Image: ", token.content);
}

function codeBlock(code, language) {
  const caption = h("figcaption", {}, h("span", {}, language), copyButton("Copy code", code));
  return h("figure.code", { dir: "ltr" }, caption, h("pre", { tabindex: 0 }, h("code", {}, code)));
}
