// The engine's timers don't say when none is left, which is when a script has finished.

const engineTimeout = globalThis.setTimeout;
const pause = (milliseconds) => new Promise((resume) => engineTimeout(resume, milliseconds));

const pending = new Map();
let lastId = 0;

function schedule(callback, delay, values, repeats) {
  const period = Math.max(Number(delay) || 0, 0);
  pending.set(++lastId, { run: () => callback(...values), period, repeats, due: performance.now() + period });
  return lastId;
}

const cancel = (id) => void pending.delete(id);

export const timers = {
  setTimeout: (callback, delay, ...values) => schedule(callback, delay, values, false),
  setInterval: (callback, delay, ...values) => schedule(callback, delay, values, true),
  setImmediate: (callback, ...values) => schedule(callback, 0, values, false),
  clearTimeout: cancel,
  clearInterval: cancel,
  clearImmediate: cancel,
};

/** Run timers until there are none. `watch` is given what each one returns. */
export async function runTimers(watch) {
  // A pause ends only after every promise that can settle has done so.
  for (await pause(0); pending.size; await pause(0)) {
    const [id, timer] = [...pending].reduce((first, next) => (next[1].due < first[1].due ? next : first));
    await pause(Math.max(timer.due - performance.now(), 0));
    if (timer.repeats) timer.due = performance.now() + timer.period;
    else pending.delete(id);
    watch(timer.run());
  }
}
