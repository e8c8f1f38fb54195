// `fetch`, through the sandbox's gateway. Requests are made one at a time, and a body is read whole.

import { asBuffer, Buffer, bytesOf, TextDecoder } from "./buffer.js";
import { timerPromises } from "./loop.js";
import { host } from "./native.js";
import { URL, URLSearchParams } from "./url.js";

export class Headers {
  #values = new Map();

  constructor(source = {}) {
    for (const [name, value] of source[Symbol.iterator] ? source : Object.entries(source)) this.append(name, value);
  }

  get(name) {
    return this.#values.get(name.toLowerCase()) ?? null;
  }

  has(name) {
    return this.#values.has(name.toLowerCase());
  }

  set(name, value) {
    this.#values.set(name.toLowerCase(), String(value).trim());
  }

  append(name, value) {
    this.set(name, this.has(name) ? `${this.get(name)}, ${value}` : value);
  }

  delete(name) {
    this.#values.delete(name.toLowerCase());
  }

  keys() {
    return [...this.#values.keys()].sort().values();
  }

  entries() {
    return this.keys().map((name) => [name, this.get(name)]);
  }

  forEach(callback) {
    for (const [name, value] of this) callback(value, name, this);
  }

  [Symbol.iterator]() {
    return this.entries();
  }
}

class Message {
  #bytes;

  constructor(body, headers) {
    this.headers = new Headers(headers);
    this.bodyUsed = false;
    const isBytes = ArrayBuffer.isView(body) || body instanceof ArrayBuffer;
    this.#bytes = body == null ? Buffer.alloc(0) : bytesOf(isBytes ? body : String(body));
    if (body != null && !isBytes && !this.headers.has("content-type")) {
      const type = body instanceof URLSearchParams ? "application/x-www-form-urlencoded" : "text/plain";
      this.headers.set("content-type", `${type};charset=UTF-8`);
    }
  }

  get body() {
    return (async function* (message) {
      yield await message.bytes();
    })(this);
  }

  async bytes() {
    if (this.bodyUsed) throw new TypeError("Body is unusable: Body has already been read");
    this.bodyUsed = true;
    return new Uint8Array(this.#bytes);
  }

  async arrayBuffer() {
    return (await this.bytes()).buffer;
  }

  async text() {
    return new TextDecoder().decode(await this.bytes());
  }

  async json() {
    return JSON.parse(await this.text());
  }
}

export class Request extends Message {
  constructor(url, { method = "GET", body, headers, redirect = "follow", signal } = {}) {
    super(body, headers);
    Object.assign(this, { url: new URL(url).href, method: method.toUpperCase(), redirect, signal });
  }
}

export class Response extends Message {
  constructor(body, { status = 200, statusText = "", headers } = {}) {
    super(body, headers);
    Object.assign(this, { status, statusText, ok: status >= 200 && status < 300, url: "", redirected: false });
  }
}

export async function fetch(target, options) {
  const request = target instanceof Request ? target : new Request(target, options);
  const { method, url, headers, redirect, signal } = request;
  const body = await request.bytes();
  await timerPromises.setImmediate();
  signal?.throwIfAborted();
  const seconds = signal?.deadline && Math.max(signal.deadline.at - Date.now(), 1) / 1000;
  let reply;
  try {
    reply = host("fetch", method, url, [...headers], body.length ? body : null, redirect === "follow", seconds);
  } catch (cause) {
    throw Date.now() >= signal?.deadline?.at ? signal.deadline.reason : new TypeError("fetch failed", { cause });
  }
  if (redirect === "error" && reply.status >= 300 && reply.status < 400) {
    throw new TypeError("fetch failed", { cause: new Error("unexpected redirect") });
  }
  return Object.assign(new Response(asBuffer(reply.body), reply), { url: reply.url, redirected: reply.url !== url });
}
