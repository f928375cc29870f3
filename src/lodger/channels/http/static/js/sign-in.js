// Signing in, with the token or with a one-time link.

import { isMembers, isSignedIn, refusedAs, signIn } from "./api.js";
import { field } from "./dialog.js";
import { fill, h } from "./dom.js";

const LINK = "#code=";
const SIGNED_OUT = {
  owner: "You were signed out, because the token has changed or 90 days have passed.",
  member: "You were signed out: your sign-in was replaced or has expired, or your access has ended.",
};

export const hasLink = () => location.hash.startsWith(LINK);

export async function ensureSignedIn() {
  const isMember = hasLink() ? isMembers(location.hash) : refusedAs() === "member";
  const problem = hasLink() ? await followLink() : SIGNED_OUT[refusedAs()];
  if (!isSignedIn()) await new Promise((resolve) => showForm(problem, isMember, resolve));
}

async function followLink() {
  const code = location.hash.slice(LINK.length);
  history.replaceState(null, "", location.pathname);
  return signIn(code).catch((error) => error.message);
}

function showForm(earlierProblem, isMember, done) {
  const problem = h("p.problem", { role: "alert" }, earlierProblem);
  const input = h("input", { type: "password", autocomplete: "current-password", required: true });
  const onsubmit = (event) => {
    event.preventDefault();
    signIn(input.value).then(done, (error) => (problem.textContent = error.message));
  };
  const form = h(
    "form.form",
    { onsubmit },
    h("img", { src: "static/logo.svg", alt: "", width: 48, height: 48 }),
    h("h1", {}, "Sign in to lodger"),
    h("input", { autocomplete: "username", value: "lodger", hidden: true }), // for password managers
    field("Token", input),
    problem,
    h("button.button.primary", {}, "Sign in"),
    !isMember &&
      h(
        "p.muted",
        {},
        ["The token is ", h("code", {}, "LODGER_TOKEN"), " in ", h("code", {}, "~/.lodger/.env")],
        [". Or open the link that ", h("code", {}, "lodger start"), " printed."],
      ),
    h("p.muted", {}, "If this is someone else's lodger, ask them for a new invitation."),
  );
  fill(document.body, h("main.sign-in", {}, form));
  input.focus();
}
