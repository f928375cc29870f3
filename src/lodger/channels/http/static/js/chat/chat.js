// The chat view: a conversation's thread, and the composer under it.

import { api, download } from "../api.js";
import { confirmThen } from "../dialog.js";
import { fill, h, iconButton, memo } from "../dom.js";
import { chatLink } from "../format.js";
import { refreshSoon } from "../overview.js";
import { setContent, setHeading } from "../shell.js";
import { approvalCard } from "./approval.js";
import { Composer } from "./composer.js";
import { Conversation } from "./conversation.js";
import { exchangeView } from "./exchange.js";
import { follower } from "./scrolling.js";

const IDEAS = [
  "What is in my workspace?",
  "Remind me in 20 minutes to stretch",
  "/server-health",
  "/help",
];

export function showChat(id, signal) {
  const conversation = new Conversation(id, renderSoon, signal);
  const composer = new Composer({ draftName: () => conversation.id, send, stop }, signal);
  const thread = h("div.thread", { role: "log", "aria-label": "Messages" });
  const scroller = h("div.scroller", {}, thread);
  const following = follower(scroller, thread, signal);
  const earlier = h(
    "button.button.earlier",
    { onclick: () => conversation.loadEarlier() },
    "Show earlier",
  );
  const buttons = conversationButtons(conversation);
  const parts = memo();
  let frame;

  setHeading(id ? "…" : "New chat");
  setContent(scroller, composer.element);
  composer.focusUnlessTouch();
  conversation.load();

  function renderSoon() {
    frame ??= requestAnimationFrame(render);
  }

  function render() {
    frame = undefined;
    if (signal.aborted || !conversation.loaded) return;
    const { title, updated, unfinished, approvals } = conversation.stored;
    const exchanges = conversation.exchanges().map((exchange) => {
      const view = parts.get(exchange.key, () => exchangeView(conversation.id));
      const questions = approvals.filter(({ turnId }) => turnId === exchange.turnId);
      const cards = questions.map((question) =>
        parts.get(question.id, () => approvalCard(question, answered)),
      );
      return view.update(exchange, cards, exchange.turnId !== unfinished[0]?.turnId);
    });
    const empty = !exchanges.length && parts.get("welcome", () => welcome(composer));
    fill(thread, conversation.hasEarlier && earlier, exchanges, empty);
    parts.endPass();
    setHeading(title || "New chat", updated && buttons);
    composer.setBusy(unfinished.length > 0);
  }

  async function send(message, key) {
    const body = { ...message, sessionId: conversation.id || null };
    const turn = await api("POST", "api/turns", body, { "Idempotency-Key": key });
    refreshSoon();
    if (signal.aborted) return;
    const switched = conversation.id
      ? turn.sessionId !== conversation.id
      : /^\/sessions\s+\S/.test(message.message);
    if (switched) location.hash = chatLink(turn.sessionId);
    else {
      history.replaceState(null, "", chatLink(turn.sessionId));
      following.resume();
      conversation.accept(turn);
    }
  }

  async function stop() {
    await api("POST", `${conversation.url}/stop`);
  }

  function answered() {
    composer.focusUnlessTouch();
    conversation.load();
  }
}

function conversationButtons(conversation) {
  const save = () => download(`${conversation.url}/export`, `${conversation.id}.md`);
  const remove = () =>
    confirmThen(
      "Delete this conversation?",
      "Its messages and records go for good.",
      "Delete",
      async () => {
        await api("DELETE", conversation.url);
        sessionStorage.removeItem(`lodger.draft.${conversation.id}`);
        location.hash = "#/";
        refreshSoon();
      },
    );
  return [
    iconButton("download", "Export conversation", save),
    iconButton("trash", "Delete conversation", remove),
  ];
}

function welcome(composer) {
  const idea = (text) => h("button.chip", { onclick: () => composer.add(text) }, text);
  return h(
    "div.welcome",
    {},
    h("img", { src: "static/logo.svg", alt: "", width: 52, height: 52 }),
    h("h2", {}, "What can I do for you?"),
    h("div.chips", {}, IDEAS.map(idea)),
  );
}
