// Registers the service worker, which an installed page and notifications both need.

const SCRIPT = "service-worker.js";

/** Its registration once it is active, or null where the browser allows none, as on plain HTTP. */
export const worker = register().catch(() => null);

async function register() {
  const policy = globalThis.trustedTypes?.createPolicy("worker", { createScriptURL: () => SCRIPT });
  navigator.serviceWorker.onmessage = ({ data }) => (location.hash = data.hash);
  await navigator.serviceWorker.register(policy?.createScriptURL("") ?? SCRIPT);
  return navigator.serviceWorker.ready;
}
