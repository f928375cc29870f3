// Requests to the server. Paths are relative, so the page also works below a proxy's prefix.

const KEY = "lodger.key";
const REFUSED = "lodger.refused";

export const isSignedIn = () => localStorage.getItem(KEY) !== null;

/** Whose key the server last refused in this tab: "member", "owner", or null. */
export const refusedAs = () => sessionStorage.getItem(REFUSED);

/** Only a member's tokens, keys and codes have a dot. */
export const isMembers = (secret) => secret.includes(".");

export async function signIn(secret) {
  const { key } = await api("POST", "api/sign-in", { secret });
  localStorage.setItem(KEY, key);
  sessionStorage.removeItem(REFUSED);
}

export async function signOut() {
  await api("POST", "api/sign-out");
  navigator.clearAppBadge?.().catch(() => {});
  const worker = await navigator.serviceWorker?.getRegistration().catch(() => null);
  for (const shown of (await worker?.getNotifications?.().catch(() => [])) ?? []) shown.close();
  localStorage.clear();
  sessionStorage.clear();
  location.reload();
}

/** A template tag that escapes its values: path`api/facts/${id}`. */
export function path(parts, ...values) {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

export async function api(method, url, body, headers) {
  const response = await request(method, url, body, headers);
  return response.status === 204 ? null : response.json();
}

export async function request(method, url, body, headers = {}, signal = undefined) {
  const isJson = body !== undefined && !(body instanceof Blob);
  const response = await fetch(url, {
    method,
    signal,
    body: isJson ? JSON.stringify(body) : body,
    headers: {
      Authorization: `Bearer ${localStorage.getItem(KEY) ?? ""}`,
      "Content-Type": isJson ? "application/json" : "application/octet-stream",
      ...headers,
    },
  }).catch(() => {
    throw new Error("Can't reach lodger. Check that the server is running.");
  });
  if (response.ok) return response;
  if (response.status === 401 && url !== "api/sign-in") {
    const key = localStorage.getItem(KEY);
    if (key) sessionStorage.setItem(REFUSED, isMembers(key) ? "member" : "owner");
    localStorage.removeItem(KEY);
    location.reload();
  }
  const failure = await response.json().catch(() => null);
  const message = failure?.error?.message ?? `The server answered ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status });
}

export async function download(url, name) {
  const blob = await (await request("GET", url)).blob();
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([blob], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
