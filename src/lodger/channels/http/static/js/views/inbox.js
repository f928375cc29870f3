import { api } from "../api.js";
import { badge, fill, h, iconButton } from "../dom.js";
import { moment } from "../format.js";
import { failedBadge, nameOf, placeOf } from "../inbox-item.js";
import { markdown } from "../markdown.js";
import { markRead, onOverview, overview } from "../overview.js";
import { notificationSwitch } from "./notifications.js";
import { loaded, panel, rows } from "./panel.js";

const PAGE = 50;
const count = h("span");

export const inbox = { title: "Inbox", icon: "bell", show, badge: count };

onOverview(() => {
  const { unread, failed } = overview.inbox;
  fill(count, unread && badge(`${unread}`, failed ? "bad" : "good"));
});

function show() {
  let limit = PAGE;
  const list = loaded(() => api("GET", `api/inbox?limit=${limit}`), render);
  const read = (which) => markRead(which).then(list.reload);
  const intro = "Reminders, results and replies that came while you weren't looking.";
  return panel(intro, notificationSwitch(), list);

  function render({ unread, items }) {
    // Only up to the newest one shown: another may arrive before the click does.
    const readAll = () => read({ upTo: items[0].id });
    const more = () => ((limit += 4 * PAGE), list.reload());
    return [
      unread > 0 &&
        h(
          "div.inbox-bar",
          {},
          h("p", {}, `${unread} unread`),
          h("button.button", { onclick: readAll }, "Mark all as read"),
        ),
      rows(items, (item) => itemRow(item, read), "Nothing has come yet."),
      items.length === limit && h("button.button", { onclick: more }, "Show more"),
    ];
  }
}

function itemRow(item, read) {
  const { id, kind, text, failed, unread, created } = item;
  return h(
    "li.inbox-item",
    { "data-unread": unread, "data-failed": failed },
    h(
      "div.notice-heading",
      {},
      unread && h("span.dot", { role: "img", "aria-label": "unread" }),
      h("strong", {}, nameOf(item)),
      failed && failedBadge(),
      h("time.muted.small", { datetime: created }, moment(created)),
    ),
    h(
      "div.actions",
      {},
      unread && iconButton("check", "Mark as read", () => read({ ids: [id] })),
      h("a.button", { href: placeOf(item) }, kind === "question" ? "Answer" : "Open"),
    ),
    h("div.notice-text", {}, markdown(text)),
  );
}
