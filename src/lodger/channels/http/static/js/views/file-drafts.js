// Text that is not saved yet, by file. It outlasts the view, a reload and the browser.

import { api } from "../api.js";

const overflow = new Map(); // what the browser's storage had no room for

addEventListener("beforeunload", (event) => overflow.size && event.preventDefault());

/** A draft is { text, version, encoding }. They are kept apart for each person who signs in. */
export async function fileDrafts() {
  const me = await api("GET", "api/me");
  const prefix = `lodger.file.${JSON.stringify(me.owner || me.name)}.`;
  const drop = (file) => {
    overflow.delete(file);
    localStorage.removeItem(prefix + file);
  };
  return {
    drop,
    get: (file) => overflow.get(file) ?? JSON.parse(localStorage.getItem(prefix + file)),
    set(file, draft) {
      drop(file);
      try {
        localStorage.setItem(prefix + file, JSON.stringify(draft));
      } catch {
        overflow.set(file, draft);
      }
    },
    files() {
      const stored = Object.keys(localStorage).filter((key) => key.startsWith(prefix));
      return [...stored.map((key) => key.slice(prefix.length)), ...overflow.keys()].sort();
    },
  };
}
