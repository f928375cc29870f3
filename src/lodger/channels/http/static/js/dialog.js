// Modal dialogs. The browser traps the focus, closes on Escape and gives the focus back.

import { h, iconButton } from "./dom.js";

export function openDialog(title, ...content) {
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    h(
      "header",
      {},
      h("h2", {}, title),
      iconButton("close", "Close", () => dialog.close()),
    ),
    h("div.dialog-body", {}, content),
  );
  dialog.addEventListener("mousedown", ({ target }) => target === dialog && dialog.close());
  addEventListener("hashchange", () => dialog.close(), { once: true });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** `submit` gets the fields' values. If it fails, the form stays open and says why. */
export function openForm(title, fields, action, submit, style = "primary") {
  const problem = h("p.problem", { role: "alert" });
  const confirm = h(`button.button.${style}`, {}, action);
  const cancel = h("button.button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const form = h("form.form", { onsubmit }, fields, problem, h("div.actions", {}, cancel, confirm));
  const dialog = openDialog(title, form);
  form.querySelector("input, textarea, button").focus();

  async function onsubmit(event) {
    event.preventDefault();
    if (confirm.disabled) return;
    confirm.disabled = true;
    try {
      await submit(Object.fromEntries(new FormData(form)));
      dialog.close();
    } catch (error) {
      problem.textContent = error.message;
    }
    confirm.disabled = false;
  }
}

export function confirmThen(title, text, action, act) {
  openForm(title, h("p.wrap", {}, text), action, act, "danger");
}

export function field(label, control, hint) {
  return h("label.field", {}, h("span", {}, label), control, hint && h("small", {}, hint));
}
