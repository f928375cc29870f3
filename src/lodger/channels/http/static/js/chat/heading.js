// A conversation's title bar. The title is itself the button that renames it.

import { api } from "../api.js";
import { confirmThen, field, openForm } from "../dialog.js";
import { h, iconButton } from "../dom.js";
import { icon } from "../icons.js";
import { refreshSoon } from "../overview.js";
import { setHeading } from "../shell.js";
import { discardDraft } from "./draft.js";
import { exportButton } from "./export.js";

const MAX_TITLE = 200;

/** Returns the function that brings the bar up to date. */
export function conversationHeading(conversation) {
  const label = h("span.line");
  const opener = { title: "Rename conversation", onclick: rename };
  const title = h("button.rename", opener, label, icon("edit"));
  let buttons;

  function rename() {
    const value = conversation.stored.title;
    const input = h("input", { name: "title", value, required: true, maxlength: MAX_TITLE });
    openForm("Rename conversation", field("Title", input), "Rename", async (fields) => {
      await api("PATCH", conversation.url, fields);
      refreshSoon();
      await conversation.load();
    });
    input.select();
  }

  function remove() {
    const warning = "Its messages and records go for good.";
    confirmThen("Delete this conversation?", warning, "Delete", async () => {
      await api("DELETE", conversation.url);
      discardDraft(conversation.id);
      location.hash = "#/";
      refreshSoon();
    });
  }

  return function update() {
    if (!conversation.stored.updated) return setHeading("New chat");
    label.textContent = conversation.stored.title || "New chat";
    buttons ??= [exportButton(conversation.id), iconButton("trash", "Delete conversation", remove)];
    setHeading(title, buttons);
  };
}
