import { fill, h, iconButton } from "./dom.js";
import { icon } from "./icons.js";

export function copyButton(label, text) {
  const button = iconButton("copy", label, async () => {
    await copy(text);
    button.focus();
    fill(button, icon("check"));
    setTimeout(() => fill(button, icon("copy")), 1500);
  });
  return button;
}

async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // Plain HTTP on a home network has no clipboard API.
  const field = document.body.appendChild(h("textarea.unseen", {}, text));
  field.select();
  document.execCommand("copy");
  field.remove();
}
