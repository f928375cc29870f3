// The switch for this browser's notifications.

import { api } from "../api.js";
import { badge, h } from "../dom.js";
import { pushState, turnOff, turnOn } from "../push.js";
import { toast } from "../toast.js";
import { loaded } from "./panel.js";
import { standsFor } from "./redraw.js";

const WHEN_ON = "This device is told of what you haven't read, even while the page is closed.";
const WHEN_OFF = "Get reminders and results on this device while the page is closed.";

export function notificationSwitch() {
  const card = loaded(pushState, render);
  return card;

  function render({ isOn, obstacle, problem, tabOnly }) {
    const buttons = [
      isOn && [action("Send a test", sendTest), action("Turn off", turnOff)],
      !isOn && !obstacle && action("Turn on", turnOn),
      tabOnly && action("Allow for an open tab", () => Notification.requestPermission()),
    ];
    const state = isOn ? (problem ? badge("Failing", "bad") : badge("On", "good")) : badge("Off");
    const section = h(
      "section.card.notifications",
      { "aria-label": "Notifications" },
      h(
        "div.row-text",
        {},
        h("div.row-title", {}, "Notifications", state),
        h("p.row-details", {}, obstacle || (isOn ? WHEN_ON : WHEN_OFF)),
      ),
      h("div.actions", {}, buttons),
      problem && h("p.problem", {}, `The last one did not go out. ${problem}`),
    );
    return standsFor(section, { id: "notifications", isOn });
  }

  function action(label, act) {
    async function onclick({ currentTarget: button }) {
      button.disabled = true;
      try {
        await act();
      } finally {
        button.disabled = false;
        card.reload();
      }
    }
    return h("button.button", { onclick }, label);
  }
}

async function sendTest() {
  await api("POST", "api/push/test");
  toast("The push service took the test. It should appear on this device in a moment.");
}
