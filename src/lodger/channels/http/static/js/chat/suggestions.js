// Offers commands and skills while a slash command is typed. Arrows choose, and Tab completes.

import { api } from "../api.js";
import { fill, h } from "../dom.js";

export function suggestions(input, onPick) {
  const element = h("div.suggestions", { role: "listbox", "aria-label": "Commands" });
  let [commands, matches, chosen] = [null, [], 0];

  function update() {
    const typed = /^\/([\w-]*)$/.exec(input.value)?.[1].toLowerCase();
    if (typed !== undefined && commands === null) {
      commands = [];
      api("GET", "api/commands").then((all) => ((commands = all), update()));
    }
    show(typed === undefined ? [] : commands.filter(({ name }) => name.startsWith(typed)), 0);
  }

  function show(offered, index) {
    [matches, chosen] = [offered, index];
    const option = ({ name, description }, place) =>
      h(
        "div",
        { role: "option", "aria-selected": `${place === chosen}`, onclick: () => pick(name) },
        h("code", {}, `/${name}`),
        h("span.line.muted", {}, description),
      );
    fill(element, matches.map(option));
    element.children[chosen]?.scrollIntoView({ block: "nearest" });
  }

  function pick(name) {
    input.value = `/${name} `;
    input.focus();
    onPick();
  }

  /** True if the key was meant for the list. */
  function handleKey(event) {
    if (!matches.length || event.shiftKey) return false;
    const step = { ArrowDown: 1, ArrowUp: matches.length - 1 }[event.key];
    const { name } = matches[chosen];
    if (step !== undefined) show(matches, (chosen + step) % matches.length);
    else if (event.key === "Escape") show([], 0);
    else if (event.key === "Tab" || (event.key === "Enter" && input.value !== `/${name}`))
      pick(name);
    else return false;
    event.preventDefault();
    return true;
  }

  return { element, update, handleKey };
}
