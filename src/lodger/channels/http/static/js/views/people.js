import { api, path } from "../api.js";
import { copyButton } from "../clipboard.js";
import { confirmThen, field, openDialog, openForm } from "../dialog.js";
import { h, iconButton } from "../dom.js";
import { icon } from "../icons.js";
import { loaded, panel, row, rows } from "./panel.js";

export const people = { title: "People", icon: "people", show, ownerOnly: true };

function show() {
  const list = loaded(
    () => api("GET", "api/people"),
    (members) => rows(members, memberRow, "Only you live here."),
  );
  const zoneField = (value) =>
    field("Time zone", h("input", { name: "timezone", value }), "Leave it empty for yours.");

  function memberRow({ name, timezone, accounts, notify, folder }) {
    const url = path`api/people/${name}`;
    const change = (values) => api("PATCH", url, values).then(list.reload);
    const remove = () => api("DELETE", url).then(list.reload);
    const warning = `Their access ends at once. Their data is kept in ${folder}.`;
    return row(
      name,
      [timezone, ...accounts, ...notify].join(" · "),
      h(
        "button.button",
        { onclick: () => api("POST", `${url}/invitations`).then(handOver) },
        "Invite",
      ),
      iconButton("edit", "Edit", () => openForm(name, zoneField(timezone), "Save", change)),
      iconButton("trash", "Remove", () =>
        confirmThen(`Remove ${name}?`, warning, "Remove", remove),
      ),
    );
  }

  const add = () =>
    openForm(
      "Add a person",
      [field("Name", h("input", { name: "name", required: true })), zoneField("")],
      "Add",
      (values) => api("POST", "api/people", values).then(handOver).then(list.reload),
    );
  return panel(
    "Each member has their own conversations, memory, schedules and files. You all share one folder.",
    h(
      "div.toolbar",
      {},
      h("button.button.primary", { onclick: add }, icon("plus"), "Add a person"),
    ),
    list,
  );
}

function handOver({ name, link, pairingCode, token }) {
  // The server knows only the address that it listens on, which a proxy hides.
  const here = location.origin + location.pathname + new URL(link).hash;
  const secrets = [
    ["Sign-in link", here],
    ["Pairing code for a chat app", pairingCode],
    ["Token, shown only now", token],
  ].filter(([, value]) => value);
  const secretRow = ([label, value]) =>
    row(h("code.wrap", {}, value), label, copyButton(`Copy: ${label}`, value));
  openDialog(
    `For ${name}`,
    rows(secrets, secretRow, ""),
    h("p.muted", {}, "The link and the code each work once, within a day."),
  );
}
