// The chat view: a conversation's thread, and the composer under it.

import { api } from "../api.js";
import { fill, h, memo } from "../dom.js";
import { chatLink } from "../format.js";
import { refreshSoon } from "../overview.js";
import { setContent, setHeading } from "../shell.js";
import { resender } from "./again.js";
import { approvalCard } from "./approval.js";
import { checkChanges } from "./changes.js";
import { Composer } from "./composer.js";
import { Conversation } from "./conversation.js";
import { draftOf, freshKey } from "./draft.js";
import { exchangeView } from "./exchange.js";
import { conversationHeading } from "./heading.js";
import { showHit } from "./hit.js";
import { modelPicker } from "./model-picker.js";
import { follower } from "./scrolling.js";
import { withVersionsFolded } from "./versions.js";

const IDEAS = [
  "What is in my workspace?",
  "Remind me in 20 minutes to stretch",
  "/server-health",
  "/help",
];

/** A search hit also names `at`, a turn's id or a notice's time, and the `words` to mark there. */
export function showChat(signal, id = "", at = "", words = "") {
  const conversation = new Conversation(id, at, renderSoon, signal);
  const draft = draftOf(id);
  const picker = modelPicker((name) => send({ message: `/model ${name}` }, freshKey()));
  const composer = new Composer(draft, { send, stop, tools: picker.element }, signal);
  const thread = h("div.thread", { role: "log", "aria-label": "Messages" });
  const scroller = h("div.scroller", {}, thread);
  const following = follower(scroller, thread, signal);
  const more = (text, onclick) => h("button.button", { onclick }, text);
  const earlier = h("div.paging", {}, more("Show earlier", showMore));
  const later = h("div.paging", {}, more("Show later", showMore), more("Go to the end", showEnd));
  const updateHeading = conversationHeading(conversation);
  const again = resender(show);
  const parts = memo();
  let [frame, sought] = [undefined, at];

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
    const { unfinished, model, hasEarlier, hasLater } = conversation.stored;
    const exchanges = conversation.exchanges();
    const views = withVersionsFolded(exchanges, viewOf, parts);
    const empty = !exchanges.length && parts.get("welcome", () => welcome(composer));
    fill(thread, hasEarlier && earlier, views, empty, hasLater && later);
    if (sought) seek(exchanges);
    parts.endPass();
    updateHeading();
    picker.update(model);
    thread.classList.toggle("busy", unfinished.length > 0);
    composer.setBusy(unfinished.length > 0);
  }

  function viewOf(exchange) {
    const { unfinished, approvals } = conversation.stored;
    const questions = approvals.filter(({ turnId }) => turnId === exchange.turnId);
    const cards = questions.map((question) =>
      parts.get(question.id, () => approvalCard(question, answered)),
    );
    const view = parts.get(exchange.key, () => exchangeView(again));
    return view.update(exchange, cards, exchange.turnId !== unfinished[0]?.turnId);
  }

  function seek(exchanges) {
    const found = exchanges.find(({ asked, record }) =>
      asked.some(({ turnId }) => sought === `${turnId || record?.ts}`),
    );
    sought = "";
    if (!found) return;
    const element = viewOf(found);
    element.closest(".version")?.setAttribute("open", "");
    following.pause();
    showHit(element, words);
  }

  function showMore() {
    following.pause();
    return conversation.loadMore();
  }

  async function showEnd() {
    history.replaceState(null, "", chatLink(conversation.id));
    await conversation.loadEnd();
    following.resume();
  }

  async function send(message, key) {
    const body = { ...message, sessionId: conversation.id || null };
    const turn = await api("POST", "api/turns", body, { "Idempotency-Key": key });
    const switched = conversation.id
      ? turn.sessionId !== conversation.id
      : /^\/sessions\s+\S/.test(message.message);
    refreshSoon();
    if (signal.aborted) return;
    if (switched || !draft.moveTo(turn.sessionId)) location.hash = chatLink(turn.sessionId);
    else show(turn);
  }

  function show(turn) {
    if (signal.aborted) return;
    history.replaceState(null, "", chatLink(turn.sessionId));
    following.resume();
    conversation.accept(turn);
    checkChanges(); // it may have been /undo
  }

  async function stop() {
    await api("POST", `${conversation.url}/stop`);
  }

  function answered() {
    composer.focusUnlessTouch();
    conversation.load();
  }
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
