// Runs before the page's scripts, and notes its short timers. Many pages ask for their data only when one fires.
(() => {
  const LONGEST_MS = 3000;
  const due = new Map();
  const { setTimeout: set, clearTimeout: clear } = window;
  window.setTimeout = function (action, delay, ...rest) {
    const id = set.call(window, action, delay, ...rest);
    if (delay >= 400 && delay <= LONGEST_MS) due.set(id, performance.now() + Number(delay));
    return id;
  };
  window.clearTimeout = function (id) {
    due.delete(id);
    clear.call(window, id);
  };
  window[Symbol.for("feedscout.hasTimers")] = () => {
    for (const [id, time] of due) if (time + 100 < performance.now()) due.delete(id);
    return due.size > 0;
  };
})();
