import { api } from "../api.js";
import { openDialog } from "../dialog.js";
import { badge, h } from "../dom.js";
import { markdown } from "../markdown.js";
import { loaded, panel, row, rows } from "./panel.js";

export const skills = { title: "Skills", icon: "spark", show };

function show() {
  const intro = [
    "Type ",
    h("code", {}, "/name"),
    " in a chat to run one. Add more with ",
    h("code", {}, "lodger skills add"),
    ", or ask lodger to write one.",
  ];
  const render = ({ skills, problems }) => [
    problems.map((problem) => h("p.problem", {}, problem)),
    rows(skills, skillRow, "No skills."),
  ];
  return panel(
    intro,
    loaded(() => api("GET", "api/skills"), render),
  );
}

function skillRow({ name, description, kind, bundled, body, run, path }) {
  const read = () =>
    openDialog(
      `/${name}`,
      markdown(body || description),
      run && h("pre", {}, run),
      h("p.muted.small.wrap", {}, path),
    );
  const title = [h("code", {}, `/${name}`), badge(kind), !bundled && badge("yours", "good")];
  return row(
    title,
    description,
    h("button.button", { onclick: read, "aria-label": `Read ${name}` }, "Read"),
  );
}
