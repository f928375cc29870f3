import { api, download, path } from "../api.js";
import { confirmThen, field, openForm } from "../dialog.js";
import { h, iconButton } from "../dom.js";
import { moment } from "../format.js";
import { icon } from "../icons.js";
import { searchBox } from "../search-box.js";
import { loaded, panel, row, rows } from "./panel.js";

export const memory = { title: "Memory", icon: "book", show };

function show() {
  let query = "";
  const list = loaded(
    () => api("GET", path`api/memory?q=${query}`),
    (facts) =>
      rows(
        facts,
        factRow,
        query ? "No fact matches." : "Nothing yet. Say “remember that …” in a chat.",
      ),
  );
  const change = (method, url) => (values) => api(method, url, values).then(list.reload);
  const textField = (text) =>
    field("Fact", h("textarea", { name: "text", rows: 3, required: true }, text));

  function factRow({ id, text, updated }) {
    const url = `api/memory/${id}`;
    return row(
      text,
      moment(updated),
      iconButton("edit", "Edit", () =>
        openForm("Edit the fact", textField(text), "Save", change("PUT", url)),
      ),
      iconButton("trash", "Forget", () =>
        confirmThen("Forget this?", text, "Forget", change("DELETE", url)),
      ),
    );
  }

  function search(words) {
    query = words;
    list.reload();
  }

  const add = () =>
    openForm("Remember a fact", textField(""), "Save", change("POST", "api/memory"));
  const toolbar = h(
    "div.toolbar",
    {},
    searchBox("Search facts", search),
    h(
      "button.button",
      { onclick: () => download("api/memory/export", "memory.md") },
      icon("download"),
      "Export",
    ),
    h("button.button.primary", { onclick: add }, icon("plus"), "Add a fact"),
  );
  return panel(
    "Facts that lodger recalls in any conversation when they bear on it.",
    toolbar,
    list,
  );
}
