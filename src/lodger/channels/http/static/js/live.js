// The server's event stream, and what it has told so far about each running turn.

import { request } from "./api.js";

const SILENCE_MS = 40_000; // the server sends a heartbeat well within this
const LONGEST_PAUSE_MS = 5000;

/** By turn id: { text, calls, remarks }. The server replays these on every connection. */
export const running = new Map();
const listeners = new Set();

/** Hears { sessionId, turnId, event }, with two more events: `connected` and `disconnected`. */
export function listen(listener, signal) {
  listeners.add(listener);
  signal?.addEventListener("abort", () => listeners.delete(listener));
}

export async function stayConnected() {
  for (let pause = 500; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    const line = new AbortController();
    try {
      const response = await request("GET", "api/events?waiting=true", undefined, {}, line.signal);
      pause = 500;
      running.clear();
      announce({ event: { type: "connected" } });
      await read(response, line);
    } catch {
      line.abort();
    }
    announce({ event: { type: "disconnected" } });
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

async function read(response, line) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ;) {
    const watchdog = setTimeout(() => line.abort(), SILENCE_MS);
    const { value, done } = await reader.read().finally(() => clearTimeout(watchdog));
    if (done) return;
    const frames = (rest + value).split("\n\n");
    rest = frames.pop();
    for (const frame of frames.filter((frame) => frame.startsWith("data: "))) {
      const heard = JSON.parse(frame.slice("data: ".length));
      track(heard);
      announce(heard);
    }
  }
}

function track({ turnId, event }) {
  if (event.type === "started") running.set(turnId, { text: "", calls: [], remarks: [] });
  const turn = running.get(turnId);
  if (!turn) return;
  if (event.type === "text") turn.text += event.text;
  else if (event.type === "retract") turn.text = "";
  else if (event.type === "progress") turn.remarks.push(event.text);
  else if (event.type === "calling") turn.calls.push({ ...event.call, status: "running" });
  else if (event.type === "called") settle(turn.calls, event.result);
  else if (event.type === "done") running.delete(turnId);
}

function settle(calls, { call_id: id, text, status = "ok" }) {
  const call = calls.findLast((call) => call.id === id);
  if (call) Object.assign(call, { status, result: text });
}

function announce(heard) {
  for (const listener of listeners) listener(heard);
}
