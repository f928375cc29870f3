// The buttons that download a conversation.

import { download, path } from "../api.js";
import { h, iconButton } from "../dom.js";

export function exportButton(id) {
  const save = (form, suffix) => () =>
    download(path`api/conversations/${id}/export?form=${form}`, `${id}.${suffix}`);
  return h(
    "span.actions",
    {},
    iconButton("download", "Export conversation", save("markdown", "md")),
    iconButton("archive", "Download with its files", save("zip", "zip")),
  );
}
