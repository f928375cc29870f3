import { api, path } from "../api.js";
import { approvalCard } from "../chat/approval.js";
import { field, openForm } from "../dialog.js";
import { badge, h, iconButton } from "../dom.js";
import { chatLink, literal, moment } from "../format.js";
import { icon } from "../icons.js";
import { toast } from "../toast.js";
import { loaded, panel, row, rows } from "./panel.js";
import { standsFor } from "./redraw.js";

const RULE_KINDS = {
  read: "read this",
  write: "write this file",
  sandboxed: "run this command in the sandbox",
  exec: "run this command",
  fetch: "fetch from this site",
  external: "call this tool",
  declared: "run this skill or tool",
  "read-folder": "read this folder",
  "exec-prefix": "run any command that begins with this",
};

export const approvals = { title: "Approvals", icon: "shield", show, ownerOnly: true };

function show() {
  const reload = () => [waiting, rules].forEach((list) => list.reload());
  const question = (approval) => [
    standsFor(approvalCard(approval, reload), approval),
    !approval.person &&
      h("a.small", { href: chatLink(approval.sessionId) }, "Open its conversation"),
  ];
  const rule = ({ id, kind, target, created, job, warning }) => {
    const revoke = () => api("DELETE", path`api/rules/${id}`).then(reload);
    const [name, untrusted] = kind.split("+");
    const allowed = `${RULE_KINDS[name] ?? name}${untrusted ? ", even after untrusted content" : ""}`;
    const details = `${allowed}${job ? ` · job ${job} only` : ""} · since ${moment(created)}`;
    return row(
      [h("code", {}, literal(target || kind)), warning && badge("allows anything", "warn")],
      [details, warning && h("div.rule-warning", {}, literal(warning))],
      iconButton("trash", "Revoke", revoke),
    );
  };
  const waiting = loaded(
    () => api("GET", "api/approvals"),
    (all) => (all.length ? all.map(question) : h("p.empty", {}, "Nothing is waiting.")),
  );
  const rules = loaded(
    () => api("GET", "api/rules"),
    (all) => rows(all, rule, "None. “Always allow” makes one."),
  );
  const grant = (kind, title, label, hint) => {
    const control = field(label, h("input", { name: "target", required: true }), hint);
    async function save({ target }) {
      const { warning } = await api("POST", "api/rules", { kind, target });
      if (warning) toast(warning, { tone: "bad" });
      reload();
    }
    const onclick = () => openForm(title, control, "Grant", save);
    return h("button.button", { onclick }, icon("plus"), title);
  };
  const toolbar = h(
    "div.toolbar",
    {},
    grant("read", "Grant a folder", "Folder", "Its full path. All in it can be read and searched."),
    grant(
      "exec",
      "Grant a command",
      "First words",
      "Such as “systemctl status”. It runs outside the sandbox, with any further arguments.",
    ),
  );
  const intro = "Questions from every channel wait here. The first answer counts.";
  return panel(intro, waiting, h("h2", {}, "Standing rules"), toolbar, rules);
}
