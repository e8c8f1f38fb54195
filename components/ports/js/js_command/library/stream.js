// `node:stream`. A stream keeps its state under private symbols, so that subclasses may use any name.

import { Buffer, bytesOf, StringDecoder } from "./buffer.js";
import { EventEmitter } from "./events.js";
import { nextTick } from "./loop.js";
import { coded } from "./native.js";

const [READING, WRITING] = [Symbol("reading"), Symbol("writing")];
const sizeOf = (state, chunk) => (state.objectMode ? 1 : chunk.length);

/** A constructor that also works as `Parent.call(this)`, which older packages use. */
function define(name, Parent, initialize, ...methods) {
  const Made = {
    [name]: function (options) {
      if (!(this instanceof Stream)) return new Made(options);
      initialize(this, options ?? {});
    },
  }[name];
  Object.setPrototypeOf(Made, Parent);
  Object.setPrototypeOf(Made.prototype, Parent.prototype);
  for (const each of methods) Object.defineProperties(Made.prototype, Object.getOwnPropertyDescriptors(each));
  return Made;
}

function newState(stream, key, options, side, hooks, fields) {
  for (const hook of hooks) if (options[hook]) stream[`_${hook}`] = options[hook];
  const objectMode = Boolean(options.objectMode || options[`${side}ObjectMode`]);
  const limit = options.highWaterMark ?? (objectMode ? 16 : 65536);
  Object.defineProperty(stream, key, { value: { objectMode, limit, queue: [], size: 0, ...fields } });
}

export function Stream() {}
Object.setPrototypeOf(Stream.prototype, EventEmitter.prototype);
Object.assign(Stream.prototype, {
  destroyed: false,
  _destroy: (error, done) => done(error),
  destroy(error) {
    if (this.destroyed) return this;
    this.destroyed = true;
    this._destroy(error ?? null, (failure) =>
      nextTick(() => {
        this.closed = true;
        if (failure) this.emit("error", (this.errored = failure));
        this.emit("close");
      }),
    );
    return this;
  },
  pipe(target, { end = true } = {}) {
    this.on("data", (chunk) => target.write(chunk) === false && this.pause());
    target.on("drain", () => this.resume()).emit("pipe", this);
    if (end && !target.isStdio) this.on("end", () => target.end());
    return target;
  },
});

function closeIfDone(stream) {
  if ([stream[READING], stream[WRITING]].every((state) => !state || state.done)) stream.destroy();
}

/** Hand out what is queued, and ask for more. It runs in a tick of its own, so it never nests. */
function flowSoon(stream) {
  const state = stream[READING];
  if (state.scheduled) return;
  state.scheduled = true;
  nextTick(() => {
    state.scheduled = false;
    if (stream.destroyed) return;
    while (state.flowing && state.queue.length && !stream.destroyed) take(stream, state.queue.shift());
    if (!state.flowing && state.changed) {
      state.changed = false;
      stream.emit("readable");
    }
    if (state.ended && !state.queue.length && state.wanted && !state.done) {
      state.done = true;
      stream.emit("end");
      closeIfDone(stream);
    } else if (state.wanted && !state.ended && !state.asked && state.size < state.limit) {
      state.asked = true;
      stream._read(state.limit);
    }
  });
}

function take(stream, chunk) {
  stream[READING].size -= sizeOf(stream[READING], chunk);
  stream.emit("data", chunk);
  return chunk;
}

function startReading(stream, options) {
  newState(stream, READING, options, "readable", ["read", "destroy"], { flowing: null });
  if (options.encoding) stream.setEncoding(options.encoding);
  stream.on("newListener", (event) => {
    if (event === "data" && stream[READING].flowing !== false) stream.resume();
    if (event === "readable") stream.read(0);
  });
}

export const Readable = define("Readable", Stream, startReading, {
  get readable() {
    return !this.destroyed && !this[READING].done;
  },
  get readableEnded() {
    return Boolean(this[READING].done);
  },
  _read() {
    throw coded(Error, "ERR_METHOD_NOT_IMPLEMENTED", "The _read() method is not implemented");
  },
  setEncoding(encoding) {
    const state = this[READING];
    state.decoder = new StringDecoder(encoding);
    state.size = 0;
    for (const chunk of state.queue.splice(0)) this.push(chunk);
    return this;
  },
  push(chunk, encoding) {
    const state = this[READING];
    Object.assign(state, { asked: false, changed: true, ended: state.ended || chunk === null });
    let item = chunk === null || state.objectMode ? chunk : bytesOf(chunk, encoding);
    if (state.decoder && !state.objectMode) item = item === null ? state.decoder.end() : state.decoder.write(item);
    if (item !== null && sizeOf(state, item)) {
      state.queue.push(item);
      state.size += sizeOf(state, item);
    }
    flowSoon(this);
    return !state.ended && state.size < state.limit;
  },
  read(size) {
    const state = this[READING];
    state.wanted = true;
    if (!state.objectMode && size > state.limit) state.limit = size;
    flowSoon(this);
    if (size === 0 || !state.queue.length || (!state.objectMode && size > state.size && !state.ended)) return null;
    if (state.objectMode) return take(this, state.queue.shift());
    const all = state.decoder ? state.queue.join("") : Buffer.concat(state.queue);
    state.queue = size < all.length ? [all.slice(size)] : [];
    return take(this, all.slice(0, size));
  },
  resume() {
    Object.assign(this[READING], { flowing: true, wanted: true });
    flowSoon(this);
    this.emit("resume");
    return this;
  },
  pause() {
    this[READING].flowing = false;
    this.emit("pause");
    return this;
  },
  isPaused() {
    return this[READING].flowing === false;
  },
  async *[Symbol.asyncIterator]() {
    let wake;
    for (const event of ["readable", "end", "error", "close"]) this.on(event, () => wake?.());
    try {
      while (!this.readableEnded) {
        const chunk = this.destroyed ? null : this.read();
        if (chunk !== null) yield chunk;
        else if (this.closed) throw this.errored ?? prematureClose();
        else await new Promise((resolve) => (wake = resolve));
      }
    } finally {
      this.destroy();
    }
  },
  toArray() {
    return Array.fromAsync(this);
  },
});

Readable.from = (source, options) => {
  const isWhole = typeof source === "string" || Buffer.isBuffer(source);
  const items = (async function* () {
    yield* isWhole ? [source] : source;
  })();
  return new Readable({
    objectMode: true,
    ...options,
    read() {
      items.next().then(({ done, value }) => this.push(done ? null : value), (error) => this.destroy(error));
    },
  });
};

/** Write what is queued, one chunk at a time, and finish if the stream has been ended. */
function drain(stream) {
  const state = stream[WRITING];
  const then = (callback, act) => (error) =>
    nextTick(() => {
      callback?.(error ?? null);
      if (error) stream.destroy(error);
      else act();
    });
  if (state.busy || stream.destroyed) return;
  if (state.queue.length) {
    const { chunk, encoding, callback } = state.queue.shift();
    state.busy = true;
    const written = () => {
      Object.assign(state, { busy: false, size: state.size - sizeOf(state, chunk) });
      drain(stream);
    };
    stream._write(chunk, encoding, then(callback, written));
  } else if (state.ended) {
    state.busy = true;
    const finish = () => {
      state.done = true;
      stream.emit("finish");
      closeIfDone(stream);
    };
    stream._final(then(null, finish));
  } else if (state.full) {
    state.full = false;
    stream.emit("drain");
  }
}

function startWriting(stream, options) {
  newState(stream, WRITING, options, "writable", ["write", "final", "destroy"], { decodes: options.decodeStrings !== false });
}

const writing = {
  get writable() {
    return !this.destroyed && !this[WRITING].ended;
  },
  get writableEnded() {
    return Boolean(this[WRITING].ended);
  },
  get writableFinished() {
    return Boolean(this[WRITING].done);
  },
  _write() {
    throw coded(Error, "ERR_METHOD_NOT_IMPLEMENTED", "The _write() method is not implemented");
  },
  _final: (done) => done(),
  write(data, ...rest) {
    const state = this[WRITING];
    const callback = typeof rest.at(-1) === "function" ? rest.pop() : undefined;
    if (state.ended) {
      this.destroy(coded(Error, "ERR_STREAM_WRITE_AFTER_END", "write after end"));
      return false;
    }
    const isKept = state.objectMode || (typeof data === "string" && !state.decodes);
    const chunk = isKept ? data : bytesOf(data, rest[0]);
    state.queue.push({ chunk, encoding: isKept ? (rest[0] ?? "utf8") : "buffer", callback });
    state.size += sizeOf(state, chunk);
    state.full ||= state.size >= state.limit;
    drain(this);
    return !state.full;
  },
  end(...rest) {
    if (typeof rest.at(-1) === "function") this.once("finish", rest.pop());
    if (rest[0] != null) this.write(...rest);
    this[WRITING].ended = true;
    drain(this);
    return this;
  },
};

export const Writable = define("Writable", Stream, startWriting, writing);

function startBoth(stream, options) {
  startReading(stream, options);
  startWriting(stream, options);
}

export const Duplex = define("Duplex", Readable, startBoth, writing);

function startTransforming(stream, options) {
  startBoth(stream, options);
  for (const hook of ["transform", "flush"]) if (options[hook]) stream[`_${hook}`] = options[hook];
}

export const Transform = define("Transform", Duplex, startTransforming, {
  _read() {
    const { resume } = this[WRITING];
    this[WRITING].resume = null;
    resume?.();
  },
  _flush: (done) => done(),
  _write(chunk, encoding, done) {
    this._transform(chunk, encoding, (error, result) => {
      if (result != null) this.push(result);
      if (error || this[READING].size < this[READING].limit) done(error);
      else this[WRITING].resume = done;
    });
  },
  _final(done) {
    this._flush((error, result) => {
      if (result != null) this.push(result);
      if (!error) this.push(null);
      done(error);
    });
  },
});

export const PassThrough = define("PassThrough", Transform, startTransforming, {
  _transform: (chunk, _, done) => done(null, chunk),
});

const prematureClose = () => coded(Error, "ERR_STREAM_PREMATURE_CLOSE", "Premature close");

const finished = (stream, event = stream[READING] ? "end" : "finish") =>
  new Promise((resolve, reject) => {
    if (stream[event === "end" ? READING : WRITING].done) resolve();
    stream.on(event, resolve).on("error", reject).on("close", () => reject(prematureClose()));
  });

async function pipeline(...given) {
  const stages = given.length === 1 ? given[0] : given;
  const streams = [];
  try {
    return await new Promise((resolve, reject) => {
      const last = stages.reduce((source, stage) => {
        const made = typeof stage === "function" ? stage(source) : stage;
        if (made instanceof Promise) return made;
        const stream = (made instanceof Stream ? made : Readable.from(made)).on("error", reject);
        streams.push(stream);
        return source && made === stage ? source.pipe(stream) : stream;
      }, null);
      const ended = last.isStdio ? finished(streams.at(-2)) : last[WRITING] ? finished(last, "finish") : last;
      Promise.resolve(ended instanceof Stream ? finished(ended.resume()) : ended).then(resolve, reject);
    });
  } catch (error) {
    for (const stream of streams) if (!stream.isStdio) stream.destroy();
    throw error;
  }
}

const withCallback = (work) => (...values) => {
  const callback = values.pop();
  work(...values).then((result) => nextTick(callback, undefined, result), (error) => nextTick(callback, error));
  return values.at(-1);
};

const collected = async (stream) => Buffer.concat((await Array.fromAsync(stream)).map((chunk) => bytesOf(chunk)));
const text = async (stream) => (await collected(stream)).toString();

export const consumers = { buffer: collected, text, json: async (stream) => JSON.parse(await text(stream)) };

Object.assign(Stream, { Stream, Readable, Writable, Duplex, Transform, PassThrough });
Stream.promises = { pipeline, finished: (stream) => finished(stream) };
Object.assign(Stream, { pipeline: withCallback(pipeline), finished: withCallback(Stream.promises.finished) });
