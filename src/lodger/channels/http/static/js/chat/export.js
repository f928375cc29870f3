// The buttons that download a conversation.

import { download, path } from "../api.js";
import { h, iconButton } from "../dom.js";

/** `conversationId` may be a function, for a conversation that has no id until its first message. */
export function exportButton(conversationId) {
  const save = (form, suffix) => () => {
    const id = typeof conversationId === "function" ? conversationId() : conversationId;
    return download(path`api/conversations/${id}/export?form=${form}`, `${id}.${suffix}`);
  };
  return h(
    "span.actions",
    {},
    iconButton("download", "Export conversation", save("markdown", "md")),
    iconButton("archive", "Download with its files", save("zip", "zip")),
  );
}
