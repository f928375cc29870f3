// Records a voice message. Browsers offer the microphone only on HTTPS and on localhost.

import { iconButton } from "../dom.js";

export function recordButton(onRecorded, signal) {
  if (!navigator.mediaDevices || !globalThis.MediaRecorder) return null;
  let recorder = null;
  const button = iconButton("mic", "Record a voice message", () =>
    recorder ? recorder.stop() : start(),
  );
  button.ariaPressed = "false";
  signal.addEventListener("abort", () => recorder?.stop());

  async function start() {
    const stream = await navigator.mediaDevices.getUserMedia({ audio: true }).catch((error) => {
      throw new Error(
        `Can't use the microphone: ${error.message}. Check the browser's permissions.`,
      );
    });
    const release = () => stream.getTracks().forEach((track) => track.stop());
    if (recorder || signal.aborted) return release();
    recorder = new MediaRecorder(stream);
    recorder.ondataavailable = ({ data }) => {
      release();
      [recorder, button.ariaPressed] = [null, "false"];
      onRecorded([new File([data], "voice", { type: data.type || "audio/webm" })]);
    };
    recorder.start();
    button.ariaPressed = "true";
  }

  return button;
}
