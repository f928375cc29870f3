// This browser's notifications: whether it can have them, and turning them on and off.

import { api } from "./api.js";
import { worker } from "./install.js";

const CHOICE = "lodger.push"; // the key of the person who turned them on here, or OFF
const OFF = "off";
const OBSTACLES = {
  http: "Browsers allow notifications only on HTTPS or localhost, and this page is on plain HTTP. Open it through a proxy with HTTPS, or an SSH tunnel.",
  ios: "On an iPhone or iPad, first tap Share, then Add to Home Screen. Open lodger from there, and turn them on. This needs iOS 16.4 or newer.",
  unsupported: "This browser can't receive notifications. A private window never can.",
  denied:
    "Notifications are blocked for this page. Allow them in the browser's site settings, then come back here.",
  offline:
    "lodger is set to stay offline (LODGER_OFFLINE), so it can't reach this browser's push service. Only an open tab can notify you.",
};

/**
 * `obstacle` is why they can't be turned on, and `problem` why the last one did not go out.
 * With `tabOnly`, the browser could still be asked to let an open tab notify.
 */
export async function pushState() {
  const [server, subscription] = await Promise.all([api("GET", "api/push"), subscribed()]);
  const obstacle = OBSTACLES[await obstacleHere()];
  const isOn = !obstacle && subscription?.endpoint === server.endpoint;
  const offline = !isOn && server.offline ? OBSTACLES.offline : "";
  const tabOnly = Boolean(!obstacle && offline) && Notification.permission === "default";
  return { isOn, obstacle: obstacle ?? offline, problem: isOn ? server.problem : "", tabOnly };
}

export async function turnOn() {
  // Before any other wait: Safari asks only during the tap itself.
  if ((await Notification.requestPermission()) !== "granted")
    throw new Error("The browser did not allow notifications, so they stay off.");
  await subscribe((await api("POST", "api/push/key")).publicKey);
}

export async function turnOff() {
  await api("DELETE", "api/push/subscription");
  localStorage.setItem(CHOICE, OFF);
  await (await subscribed())?.unsubscribe();
}

/** They lapse with a sign-in, and a browser may change its address. Whoever chose them keeps them. */
export async function renewPush() {
  const chosen = localStorage.getItem(CHOICE);
  if (!chosen || chosen === OFF || globalThis.Notification?.permission !== "granted") return;
  const [server, subscription] = await Promise.all([api("GET", "api/push"), subscribed()]);
  if (server.publicKey !== chosen) {
    localStorage.removeItem(CHOICE); // someone else has signed in here
    await subscription?.unsubscribe();
  } else if (subscription?.endpoint !== server.endpoint) await subscribe(chosen);
}

/** Without a push service, a tab that is open but hidden can still notify. */
export async function notifyFromTab(title, body) {
  if (localStorage.getItem(CHOICE) || globalThis.Notification?.permission !== "granted") return;
  const icon = "static/icons/192.png";
  await (await worker)?.showNotification(title, { body, icon, tag: "inbox", renotify: true });
}

/** For when nothing is unread any more. */
export async function clearNotifications() {
  const shown = (await (await worker)?.getNotifications?.()) ?? [];
  for (const notification of shown) if (notification.tag !== "test") notification.close();
}

async function subscribe(publicKey) {
  await (await subscribed())?.unsubscribe(); // it may be dead, or made for another key
  const options = { userVisibleOnly: true, applicationServerKey: publicKey };
  const subscription = await (await worker).pushManager.subscribe(options).catch((error) => {
    throw new Error(
      `The browser could not reach its push service (${error.message}). Check its connection, and that its settings allow push messages.`,
    );
  });
  await api("PUT", "api/push/subscription", subscription.toJSON()).catch(async (error) => {
    await subscription.unsubscribe();
    throw error;
  });
  localStorage.setItem(CHOICE, publicKey);
}

async function subscribed() {
  return (await worker)?.pushManager?.getSubscription();
}

async function obstacleHere() {
  if (!isSecureContext) return "http";
  if (!(await worker)?.pushManager || !globalThis.Notification)
    return isApple() && !navigator.standalone ? "ios" : "unsupported";
  return Notification.permission === "denied" ? "denied" : "";
}

/** An iPad calls itself a Mac. */
function isApple() {
  return /iPhone|iPad|Macintosh/.test(navigator.userAgent) && navigator.maxTouchPoints > 0;
}
