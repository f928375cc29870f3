// The workspace, a folder at a time. `#/files/PATH` is a file, and a folder's PATH ends in a slash.

import { api, path } from "../api.js";
import { field, openForm } from "../dialog.js";
import { badge, fill, h, iconButton } from "../dom.js";
import { literal, moment, number } from "../format.js";
import { icon } from "../icons.js";
import { searchBox } from "../search-box.js";
import { fileDrafts } from "./file-drafts.js";
import { fileEditor } from "./file-editor.js";
import { downloadFile, fileLink, sizeInWords, trail } from "./file-parts.js";
import { loaded, panel, row, rows } from "./panel.js";

const PAGE = 200;

export const files = { title: "Files", icon: "folder", show };

function show(signal) {
  const place = decodeURIComponent(location.hash.split("/").slice(2).join("/"));
  return place && !place.endsWith("/") ? fileEditor(place, signal) : folderView(place);
}

function folderView(folder) {
  let [query, offset] = ["", 0];
  const list = loaded(
    () => api("GET", path`api/workspace?path=${folder}&q=${query}&offset=${offset}&limit=${PAGE}`),
    ({ entries, total }) => [
      rows(entries, entryRow, query ? "No name matches." : "This folder is empty."),
      (total > PAGE || offset > 0) && pager(total),
    ],
  );

  function entryRow({ name, kind, size, modified }) {
    const label = h("span", {}, literal(name));
    if (kind === "other")
      return row(h("span.entry.muted", {}, icon("file"), label), "A link that leads out, or no ordinary file");
    const isFolder = kind === "folder";
    const href = fileLink(`${folder}${name}${isFolder ? "/" : ""}`);
    return row(
      h("a.entry", { href }, icon(kind), label),
      [!isFolder && `${sizeInWords(size)} · `, moment(modified)],
      !isFolder && iconButton("download", `Download ${name}`, () => downloadFile(folder + name)),
    );
  }

  function pager(total) {
    const turn = (label, to, disabled) => {
      const onclick = async () => {
        offset = to;
        await list.reload();
        list.closest(".scroller").scrollTo(0, 0);
      };
      return h("button.button", { disabled, onclick }, label);
    };
    const range = `${number(Math.min(offset + 1, total))}–${number(Math.min(offset + PAGE, total))}`;
    return h(
      "div.pager",
      {},
      turn("Previous", offset - PAGE, offset === 0),
      h("span.muted", {}, `${range} of ${number(total)}`),
      turn("Next", offset + PAGE, offset + PAGE >= total),
    );
  }

  function create() {
    const input = h("input", { name: "name", required: true, autocapitalize: "off" });
    const hint = "With a slash, as in plans/june.md, it goes into a folder.";
    openForm("New file", field("Name", input, hint), "Create", async ({ name }) => {
      const file = folder + name.trim().replace(/^\/+/, "");
      await api("PUT", "api/workspace/text", { path: file, text: "" });
      location.hash = fileLink(file);
    });
  }

  const toolbar = h(
    "div.toolbar",
    {},
    searchBox("Find by name", (words) => (([query, offset] = [words, 0]), list.reload())),
    h("button.button.primary", { onclick: create }, icon("plus"), "New file"),
  );
  const intro = "The workspace: the files that lodger reads and writes for you.";
  return panel(intro, trail(folder), toolbar, unsavedFiles(), list);
}

/** Of any folder, since the file itself may be gone by now. */
function unsavedFiles() {
  const element = h("div.chips.unsaved");
  const link = (file) =>
    h("a.chip", { href: fileLink(file) }, h("span.line", {}, literal(file)), badge("Unsaved", "warn"));
  fileDrafts().then((drafts) => fill(element, drafts.files().map(link)), () => {}); // the list says why
  return element;
}
