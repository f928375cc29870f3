// The button that names a conversation's model, and the list from which to choose another.

import { api } from "../api.js";
import { openDialog } from "../dialog.js";
import { badge, fill, h } from "../dom.js";
import { icon } from "../icons.js";
import { withCode } from "../views/panel.js";

const MOST_SHOWN = 60;
let usual; // the configured model, once the server has named it

/** `choose(name)` makes the change. `update(name)` shows it; an empty name is the usual model. */
export function modelPicker(choose) {
  const label = h("span.line", {}, "Model");
  const element = h("button.model-picker", { type: "button", onclick: open }, label, icon("chevron"));
  let chosen = "";

  function update(name) {
    chosen = name ?? "";
    const current = chosen || usual;
    if (!current || element.title === current) return;
    label.textContent = current.slice(current.lastIndexOf("/") + 1);
    element.title = current;
    element.ariaLabel = `Model: ${current}`;
  }

  function learn(offer) {
    usual = offer.default;
    update(chosen);
    return offer;
  }

  function open() {
    const list = h("div.stack", {}, h("p.empty", {}, "Asking which models there are…"));
    const filter = h("input", { type: "search", placeholder: "Filter", "aria-label": "Filter" });
    const dialog = openDialog("Choose a model", h("div.stack", {}, filter, list));
    const pick = async (name) => {
      dialog.close();
      if (name !== (chosen || usual)) await choose(name);
    };
    filter.hidden = true;
    api("GET", "api/models").then(
      (offer) => {
        const draw = () => fill(list, choices(offer, filter.value, chosen || usual, pick));
        learn(offer);
        filter.hidden = offer.providers.flatMap(({ models }) => models).length <= 8;
        filter.addEventListener("input", draw);
        draw();
      },
      ({ message }) => fill(list, h("p.problem", { role: "alert" }, message)),
    );
  }

  update("");
  api("GET", "api/models?ask=false").then(learn, () => {}); // the banner tells of an outage
  return { element, update };
}

function choices({ default: configured, providers }, filter, current, pick) {
  const words = filter.toLowerCase().split(/\s+/);
  const choice = (name) =>
    h(
      "button.model-choice",
      { type: "button", "aria-current": String(name === current), onclick: () => pick(name) },
      h("span.wrap", {}, name.slice(name.indexOf("/") + 1)),
      name === configured && badge("default"),
      name === current && icon("check"),
    );
  const groups = providers.map(({ name, models, note }) => {
    const found = models.filter((model) => words.every((w) => model.toLowerCase().includes(w)));
    const more = found.length - MOST_SHOWN;
    return (
      (found.length > 0 || !filter) && [
        h("h3.label", {}, name),
        note && h("p.muted.small.wrap", {}, withCode(note)),
        h("div", {}, found.slice(0, MOST_SHOWN).map(choice)),
        more > 0 && h("p.muted.small", {}, `And ${more} more. Type to narrow the list.`),
      ]
    );
  });
  return groups.some(Boolean) ? groups : h("p.empty", {}, "No model matches.");
}
