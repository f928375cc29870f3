// Numbers, times and foreign text, for display.

const HIDDEN = /[\0-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069]/g;

/** Shows the characters that could hide or reorder part of a command. */
export function literal(text) {
  return text.replace(HIDDEN, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** The same for prose, where a line may end in CRLF and Thai parts its words with U+200B. */
export function printable(text) {
  return text.replaceAll("\r\n", "\n").split("\u200b").map(literal).join("\u200b");
}

export const number = (value) => value.toLocaleString();
export const plural = (count, one, many = `${one}s`) =>
  `${number(count)} ${count === 1 ? one : many}`;
export const baseName = (file) => file.slice(file.lastIndexOf("/") + 1);
export const chatLink = (id) => `#/chat/${encodeURIComponent(id)}`;

export function duration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 120) return `${seconds.toFixed(1)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172_800
    ? `${Math.round(seconds / 3600)} h`
    : `${Math.round(seconds / 86_400)} days`;
}

/** `when` is ISO 8601, or seconds since 1970. */
export function moment(when, timeZone = undefined) {
  const date = new Date(typeof when === "number" ? when * 1000 : when);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  const parts = {
    weekday: "short",
    day: "numeric",
    month: "short",
    hour: "numeric",
    minute: "2-digit",
  };
  return date.toLocaleString(undefined, { ...parts, year, timeZone });
}

/** In the zone that the time was written in, which is named if it isn't this browser's. */
export function zonedMoment(iso) {
  const [, clock, offset] = /^(.*?)(Z|[+-]\d\d:\d\d)$/.exec(iso);
  const there = moment(`${clock}Z`, "UTC");
  return there === moment(iso) ? there : `${there} (UTC${offset.replace(/^(Z|\+00:00)$/, "")})`;
}

export function period(when) {
  const days = (new Date().setHours(0, 0, 0, 0) - new Date(when)) / 86_400_000;
  if (days <= 0) return "Today";
  if (days <= 1) return "Yesterday";
  return days <= 7 ? "Past week" : "Earlier";
}
