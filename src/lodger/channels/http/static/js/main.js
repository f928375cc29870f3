// Starts the page, and shows the view that the address names.

import { api } from "./api.js";
import { showChat } from "./chat/chat.js";
import { stayConnected } from "./live.js";
import { announceNotices } from "./notices.js";
import { keepFresh } from "./overview.js";
import { buildShell, setContent, setDrawer, setHeading } from "./shell.js";
import { buildSidebar, markCurrent } from "./sidebar.js";
import { ensureSignedIn, hasLink } from "./sign-in.js";
import { applyTheme } from "./theme.js";
import { toast } from "./toast.js";
import { approvals } from "./views/approvals.js";
import { inbox } from "./views/inbox.js";
import { files } from "./views/files.js";
import { mcp } from "./views/mcp.js";
import { memory } from "./views/memory.js";
import { people } from "./views/people.js";
import { schedules } from "./views/schedules.js";
import { skills } from "./views/skills.js";
import { status } from "./views/status.js";
import { today } from "./views/today.js";
import { usage } from "./views/usage.js";
import { watches } from "./views/watches.js";

const VIEWS = { inbox, today, schedules, watches, files, memory, skills, mcp, approvals, people, usage, status };
let visit = new AbortController(); // aborted when its view is left

function navigate() {
  visit.abort();
  visit = new AbortController();
  const [, name, ...place] = location.hash.split("/");
  markCurrent();
  if (!Object.hasOwn(VIEWS, name)) return showChat(visit.signal, ...place.map(decodeURIComponent));
  setHeading(VIEWS[name].title);
  setContent(VIEWS[name].show(visit.signal));
}

function shortcut(event) {
  if (!(event.ctrlKey || event.metaKey)) return;
  const key = `${event.shiftKey ? "shift+" : ""}${event.key.toLowerCase()}`;
  if (key === "k") {
    setDrawer(true);
    document.querySelector(".sidebar input").focus();
  } else if (key === "shift+o") location.hash = "#/";
  else return;
  event.preventDefault();
}

applyTheme();
addEventListener("hashchange", () => hasLink() && location.reload());
// Any action that fails says why here, so handlers need no catch of their own.
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  toast(event.reason?.message ?? "That failed.", { tone: "bad" });
});
await ensureSignedIn();
// If the server is away, the banner says so, and it refuses what is not this person's anyway.
const me = await api("GET", "api/me").catch(() => ({ owner: true }));
for (const [name, view] of Object.entries(VIEWS)) if (view.ownerOnly && !me.owner) delete VIEWS[name];
buildShell(buildSidebar(VIEWS, me.owner ? "lodger" : me.name));
addEventListener("hashchange", navigate);
addEventListener("keydown", shortcut);
keepFresh();
announceNotices();
navigate();
stayConnected();
