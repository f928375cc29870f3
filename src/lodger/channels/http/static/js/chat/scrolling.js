const SLACK_PIXELS = 40;

/** Keeps the end of a growing thread in view, until the reader scrolls up or opens something. */
export function follower(scroller, thread, signal) {
  let [following, top] = [true, 0];
  const follow = () => following && (scroller.scrollTop = scroller.scrollHeight);
  const observer = new ResizeObserver(follow);
  observer.observe(thread);
  observer.observe(scroller);
  signal.addEventListener("abort", () => observer.disconnect());
  thread.addEventListener(
    "click",
    ({ target }) => target.closest("summary") && (following = false),
  );
  scroller.addEventListener("scroll", () => {
    const below = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;
    following = below < SLACK_PIXELS || (following && scroller.scrollTop >= top);
    top = scroller.scrollTop;
  });
  return {
    pause() {
      following = false;
    },
    resume() {
      following = true;
      follow();
    },
  };
}
