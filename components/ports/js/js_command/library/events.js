// `node:events`, and the web's events and abort signals.

import { inspect } from "./inspect.js";
import { timerFunctions } from "./loop.js";
import { coded, wrongType } from "./native.js";

// Kept outside the object, since older code inherits without calling the constructor.
const tables = new WeakMap();
const tableOf = (emitter) => tables.get(emitter) ?? tables.set(emitter, new Map()).get(emitter);
const entriesOf = (emitter, event) => tableOf(emitter).get(event) ?? [];

function replace(emitter, event, entries) {
  if (entries.length) tableOf(emitter).set(event, entries);
  else tableOf(emitter).delete(event);
  return emitter;
}

function adder({ once, first }) {
  return function (event, listener) {
    if (typeof listener !== "function") wrongType("listener", "of type function");
    this.emit("newListener", event, listener);
    const [entry, others] = [{ listener, once }, entriesOf(this, event)];
    return replace(this, event, first ? [entry, ...others] : [...others, entry]);
  };
}

function remove(emitter, event, entry) {
  replace(emitter, event, entriesOf(emitter, event).filter((other) => other !== entry));
  if (entry) emitter.emit("removeListener", event, entry.listener);
  return emitter;
}

export function EventEmitter() {}

Object.assign(EventEmitter.prototype, {
  on: adder({}),
  addListener: adder({}),
  once: adder({ once: true }),
  prependListener: adder({ first: true }),
  prependOnceListener: adder({ once: true, first: true }),
  removeListener(event, listener) {
    return remove(this, event, entriesOf(this, event).findLast((entry) => entry.listener === listener));
  },
  off(event, listener) {
    return this.removeListener(event, listener);
  },
  removeAllListeners(event) {
    for (const each of event === undefined ? this.eventNames() : [event]) replace(this, each, []);
    return this;
  },
  emit(event, ...values) {
    const entries = entriesOf(this, event);
    if (event === "error" && !entries.length) {
      if (values[0] instanceof Error) throw values[0];
      throw coded(Error, "ERR_UNHANDLED_ERROR", `Unhandled error. (${inspect(values[0])})`);
    }
    for (const entry of entries) {
      if (entry.once) remove(this, event, entry);
      entry.listener.apply(this, values);
    }
    return entries.length > 0;
  },
  listeners(event) {
    return entriesOf(this, event).map((entry) => entry.listener);
  },
  listenerCount(event) {
    return entriesOf(this, event).length;
  },
  eventNames() {
    return [...tableOf(this).keys()];
  },
  setMaxListeners() {
    return this; // It only turns off a warning, which is never given here.
  },
});

export const once = (emitter, event) =>
  new Promise((resolve, reject) => {
    emitter.once(event, (...values) => (emitter.off("error", reject), resolve(values)));
    if (event !== "error") emitter.once("error", reject);
  });

/** The arguments of each event, as an async iterator that ends at one of the events in `close`. */
export function on(emitter, event, { close = [] } = {}) {
  const queue = [];
  let wake;
  const add = (item) => (queue.push(item), wake?.());
  emitter.on(event, (...value) => add({ value })).on("error", (error) => add({ error }));
  for (const last of close) emitter.on(last, () => add({}));
  return (async function* () {
    for (;;) {
      if (!queue.length) await new Promise((resolve) => (wake = resolve));
      for (const { value, error } of queue.splice(0)) {
        if (error) throw error;
        if (!value) return;
        yield value;
      }
    }
  })();
}

Object.assign(EventEmitter, { EventEmitter, on, once });

export class Event {
  defaultPrevented = false;

  constructor(type, { detail } = {}) {
    Object.assign(this, { type, detail });
  }

  preventDefault() {
    this.defaultPrevented = true;
  }
}

export class EventTarget {
  #emitter = new EventEmitter();

  addEventListener(type, listener, options) {
    this.#emitter.off(`on${type}`, listener)[options?.once ? "once" : "on"](`on${type}`, listener);
  }

  removeEventListener(type, listener) {
    this.#emitter.off(`on${type}`, listener);
  }

  dispatchEvent(event) {
    event.target = this;
    this.#emitter.emit(`on${event.type}`, event);
    return !event.defaultPrevented;
  }
}

export class AbortSignal extends EventTarget {
  aborted = false;
  reason;

  throwIfAborted() {
    if (this.aborted) throw this.reason;
  }

  static timeout(delay) {
    const controller = new AbortController();
    const reason = new DOMException("The operation was aborted due to timeout", "TimeoutError");
    timerFunctions.setTimeout(() => controller.abort(reason), delay).unref();
    return Object.defineProperty(controller.signal, "deadline", { value: { at: Date.now() + delay, reason } });
  }
}

export class AbortController {
  signal = new AbortSignal();

  abort(reason = new DOMException("This operation was aborted", "AbortError")) {
    if (this.signal.aborted) return;
    const event = new Event("abort");
    Object.assign(this.signal, { aborted: true, reason }).onabort?.(event);
    this.signal.dispatchEvent(event);
  }
}
