// Exchanges that a retry or an edit has replaced, folded away above what replaced them.

import { fill, h } from "../dom.js";
import { plural } from "../format.js";
import { icon } from "../icons.js";

/** The exchanges' elements, in order. `parts` is the thread's memo. */
export function withVersionsFolded(exchanges, viewOf, parts) {
  return exchanges.map((exchange) => {
    const by = exchange.record?.replacedBy;
    if (!by) return viewOf(exchange);
    const version = exchanges.filter(({ record }) => record?.replacedBy === by);
    if (exchange !== version.at(-1)) return null;
    return parts.get(`version ${by}`, versionView).update(version.map(viewOf));
  });
}

function versionView() {
  const [count, body] = [h("span.muted"), h("div.step-body")];
  const summary = h("summary", {}, icon("chevron"), h("strong", {}, "Earlier version"), count);
  const element = h("details.step.version", {}, summary, body);
  return {
    update(views) {
      count.textContent = views.length > 1 ? plural(views.length, "message") : "";
      fill(body, views);
      return element;
    },
  };
}
