// A file to download. A photo also shows itself.

import { download, request } from "../api.js";
import { h } from "../dom.js";
import { literal } from "../format.js";
import { icon } from "../icons.js";

const PHOTO = /\.(png|jpe?g|gif|webp)$/i; // never SVG, which can hold a script

export function fileView(url, name) {
  const attributes = { title: `Download ${name}`, onclick: () => download(url, name) };
  const button = h(
    "button.chip.file",
    attributes,
    icon("file"),
    h("span.line", {}, literal(name)),
    icon("download"),
  );
  if (PHOTO.test(name)) showPhoto(button, url, name).catch(() => {}); // the plain button stays
  return button;
}

async function showPhoto(button, url, name) {
  const src = URL.createObjectURL(await (await request("GET", url)).blob());
  const image = h("img", { src, alt: name });
  await image.decode().finally(() => URL.revokeObjectURL(src));
  button.className = "photo";
  button.replaceChildren(image);
}
