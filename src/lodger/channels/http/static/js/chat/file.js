// A sent file, to download as it was when it was sent. A photo also shows itself.

import { api, download, path, request } from "../api.js";
import { openForm } from "../dialog.js";
import { badge, h } from "../dom.js";
import { baseName, literal } from "../format.js";
import { icon } from "../icons.js";

const PHOTO = /\.(png|jpe?g|gif|webp)$/i; // never SVG, which can hold a script
const WHY_TODAY = {
  none: "No copy was kept when it was sent.",
  dropped: "The copy from when it was sent has made way for newer ones.",
};

/** The files that a reply handed over. */
export function sentFiles({ sessionId, turnId, filesOf, files }) {
  const turn = filesOf || turnId;
  const view = (file) =>
    fileView(path`api/conversations/${sessionId}/file?path=${file}&turnId=${turn}`, turn, file);
  return h("div.files", {}, files.map(view));
}

/** A file that came with a message. `turnId` is 0 until the server has taken the message. */
export function uploadView(turnId, file) {
  return fileView(path`api/uploads/${baseName(file)}?turnId=${turnId || 0}`, turnId, file, !turnId);
}

function fileView(url, turnId, file, isFresh = false) {
  const name = baseName(file);
  const label = h("span.line", {}, literal(name));
  const button = h(
    "button.chip.file",
    { title: `Download ${name}`, onclick: take },
    icon("file"),
    label,
    icon("download"),
  );
  const whyToday = async () =>
    !isFresh && WHY_TODAY[(await api("GET", path`api/sent-files/${turnId}?path=${file}`)).copy];

  async function take() {
    const reason = await whyToday(); // asked again, since a copy may have gone meanwhile
    if (!reason) return download(url, name);
    const text = `${reason} You can download ${name} as it is today, which may differ.`;
    openForm("Only today’s version is left", h("p.wrap", {}, text), "Download today’s", () =>
      download(`${url}&today=true`, name),
    );
  }

  async function describe() {
    if (await whyToday()) label.after(badge("today’s version", "warn"));
    else if (PHOTO.test(name)) await showPhoto(button, url, name);
  }

  describe().catch(() => {}); // the plain button stays
  return button;
}

async function showPhoto(button, url, name) {
  const src = URL.createObjectURL(await (await request("GET", url)).blob());
  const image = h("img", { src, alt: name });
  await image.decode().finally(() => URL.revokeObjectURL(src));
  button.className = "photo";
  button.replaceChildren(image);
}
