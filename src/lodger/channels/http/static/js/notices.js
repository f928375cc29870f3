// Brings what is unread to the person's attention: as one notice, and as a count.

import { badge, fill, h, iconButton } from "./dom.js";
import { icon } from "./icons.js";
import { failedBadge, placeOf, summaryOf } from "./inbox-item.js";
import { markdown } from "./markdown.js";
import { markRead, onOverview, overview } from "./overview.js";
import { clearNotifications, notifyFromTab, renewPush } from "./push.js";
import { setUnread } from "./shell.js";
import { toasts } from "./toast.js";

const DISMISSED = "lodger.dismissed"; // the time up to which this tab need not announce
const INBOX = "#/inbox";
const NOTIFICATION_CHARS = 300;
const notice = h("div.toast.unread-notice", { role: "status", "aria-label": "Unread", hidden: true });
let drawn = "";
let newestKnown = null; // null until the first look: what waited then makes no sound

export function announceNotices() {
  toasts.prepend(notice);
  onOverview(() => {
    const { unread, items } = overview.inbox;
    setUnread(unread);
    draw();
    if (!unread) clearNotifications().catch(() => {});
    else if (document.hidden && newestKnown !== null && items[0]?.id > newestKnown) notify();
    newestKnown = Math.max(newestKnown ?? 0, items[0]?.id ?? 0);
  });
  addEventListener("hashchange", draw);
  renewPush().catch(() => {}); // the Inbox then shows that they are off
}

function draw() {
  const { inbox } = overview;
  const [newest] = inbox.items;
  if (newest && location.hash === INBOX) sessionStorage.setItem(DISMISSED, newest.created);
  notice.hidden = !(newest?.created > (sessionStorage.getItem(DISMISSED) ?? ""));
  const wanted = notice.hidden ? "" : JSON.stringify(inbox);
  if (wanted === drawn) return;
  drawn = wanted;
  notice.dataset.tone = inbox.failed ? "bad" : "plain";
  fill(notice, !notice.hidden && contents(inbox, newest));
}

function contents({ unread, failed, kinds }, newest) {
  const isAlone = unread === 1;
  const dismiss = () => {
    sessionStorage.setItem(DISMISSED, newest.created);
    draw();
  };
  const heading = h(
    "div.notice-heading",
    {},
    h("strong", {}, summaryOf({ unread, kinds })),
    kinds.question < unread && badge(`${kinds.question} to approve`, "warn"),
    failed > 0 && failedBadge(isAlone ? "Failed" : `${failed} failed`),
  );
  const actions = h(
    "div.actions",
    {},
    h("a.button", { href: isAlone ? placeOf(newest) : INBOX }, isAlone ? "Open" : "Open inbox"),
    isAlone && iconButton("check", "Mark as read", () => markRead({ ids: [newest.id] })),
    iconButton("close", "Dismiss", dismiss),
  );
  const text = h("div.notice-text", { tabindex: 0 }, markdown(newest.text));
  return [icon("bell"), heading, actions, text];
}

function notify() {
  const words = markdown(overview.inbox.items[0].text).textContent.slice(0, NOTIFICATION_CHARS);
  notifyFromTab(summaryOf(overview.inbox), words).catch(() => {});
}
