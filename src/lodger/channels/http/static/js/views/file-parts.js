// What the folder list and the editor share.

import { download, path } from "../api.js";
import { h } from "../dom.js";
import { baseName, literal, number, plural } from "../format.js";

export const fileLink = (place) => (place ? path`#/files/${place}` : "#/files");
export const downloadFile = (file) => download(path`api/workspace/file?path=${file}`, baseName(file));

export function sizeInWords(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(bytes || 1) / 10));
  const amount = Math.round((bytes / 1024 ** power) * 10) / 10;
  return power ? `${number(amount)} ${["KiB", "MiB", "GiB"][power - 1]}` : plural(bytes, "byte");
}

/** The way from the workspace to a file or a folder. */
export function trail(place) {
  const names = place.split("/").filter(Boolean);
  const step = (name, depth) => {
    if (depth === names.length) return h("strong", { "aria-current": "page" }, literal(name));
    const folder = names.slice(0, depth).map((each) => `${each}/`).join("");
    return [h("a", { href: fileLink(folder) }, literal(name)), h("span.muted", {}, " / ")];
  };
  return h("nav.wrap", { "aria-label": "Folders" }, ["Workspace", ...names].map(step));
}
