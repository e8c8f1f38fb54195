// The event loop: `nextTick`, promises, timers, immediates, and descriptors that are being read.

import { host, native, wrongType } from "./native.js";

const POLL_MILLISECONDS = 2;

const ticks = [];
const timers = new Map();
const watchers = new Set();
const immediates = new Set();
let lastId = 0;

export const rejections = new Set();

class Handle {
  #holds = true;

  constructor(callback, values) {
    if (typeof callback !== "function") wrongType("callback", "of type function");
    Object.defineProperties(this, { run: { value: () => callback.apply(this, values) }, id: { value: ++lastId } });
  }

  hasRef() {
    return this.#holds;
  }

  ref() {
    this.#holds = true;
    return this;
  }

  unref() {
    this.#holds = false;
    return this;
  }
}

class Timeout extends Handle {
  constructor(callback, delay, values, repeats) {
    super(callback, values);
    Object.assign(this, { delay: delay >= 1 && delay < 2 ** 31 ? Math.trunc(delay) : 1, repeats });
    this.refresh();
  }

  refresh() {
    this.due = clock() + this.delay;
    timers.delete(this.id);
    timers.set(this.id, this);
    return this;
  }

  [Symbol.toPrimitive]() {
    return this.id;
  }
}

class Immediate extends Handle {}

// Timers that are set in one turn count from the same moment, so a shorter one always comes first.
let turnStarted;
const clock = () => (turnStarted ??= host("now"));

const clearTimeout = (timer) => void timers.delete(Number(timer));

export const nextTick = (callback, ...values) => void ticks.push(() => callback(...values));

export const timerFunctions = {
  setTimeout: (callback, delay, ...values) => new Timeout(callback, delay, values, false),
  setInterval: (callback, delay, ...values) => new Timeout(callback, delay, values, true),
  setImmediate(callback, ...values) {
    const immediate = new Immediate(callback, values);
    immediates.add(immediate);
    return immediate;
  },
  clearTimeout,
  clearInterval: clearTimeout,
  clearImmediate: (immediate) => void immediates.delete(immediate),
};

export const timerPromises = {
  setTimeout: (delay, value, { signal, ref = true } = {}) =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const timer = timerFunctions.setTimeout(resolve, delay, value);
      if (!ref) timer.unref();
      signal?.addEventListener("abort", () => (clearTimeout(timer), reject(signal.reason)));
    }),
  setImmediate: (value) => new Promise((resolve) => timerFunctions.setImmediate(resolve, value)),
  async *setInterval(delay, value, options) {
    for (;;) yield await timerPromises.setTimeout(delay, value, options);
  },
};

/** Call `act` once `isReady(seconds)`, which may wait that long, is true. Returns a way to cancel it. */
export function when(isReady, act) {
  const watcher = { isReady, act };
  watchers.add(watcher);
  return () => watchers.delete(watcher);
}

const isAlive = () =>
  ticks.length || watchers.size || [immediates, timers].some((all) => all.values().some((one) => one.hasRef()));

/** Run `first` and all that follows from it, and say whether it left work for the loop. Errors go to the handlers. */
export function runLoop(first, { uncaught, unhandled }) {
  const attempt = (work) => {
    try {
      work();
    } catch (error) {
      uncaught(error);
    }
  };
  const step = (work) => {
    attempt(work);
    do {
      while (ticks.length) ticks.splice(0).forEach(attempt);
      attempt(native.runJobs);
      for (const promise of ticks.length ? [] : [...rejections]) {
        if (rejections.delete(promise)) attempt(() => unhandled(native.promiseResult(promise), promise));
      }
      attempt(native.runJobs);
    } while (ticks.length || rejections.size);
    turnStarted = undefined;
  };

  step(first);
  const didMore = isAlive();
  while (isAlive()) {
    const now = host("now");
    for (const timer of [...timers.values()].filter(({ due }) => due <= now).sort((a, b) => a.due - b.due)) {
      if (timer.due > now || !timers.delete(timer.id)) continue;
      if (timer.repeats) timer.refresh();
      step(timer.run);
    }
    if (isAlive()) poll(step);
    for (const immediate of [...immediates]) if (immediates.delete(immediate)) step(immediate.run);
  }
  return didMore;
}

/** Wait for the next timer or watcher. Only one watcher can be waited on, so several take short turns. */
function poll(step) {
  const next = timers.values().reduce((soonest, { due }) => Math.min(soonest, due), Infinity);
  const longest = watchers.size > 1 ? POLL_MILLISECONDS : 1000;
  let wait = immediates.size ? 0 : Math.max(Math.min(next - host("now"), longest), 0);
  if (!watchers.size && wait) host("sleep", wait);
  for (const watcher of [...watchers]) {
    if (watchers.has(watcher) && watcher.isReady(wait / 1000)) {
      watchers.delete(watcher);
      step(watcher.act);
    }
    wait = 0;
  }
}
