// The modules that `node:` names, and the globals.

import { assert } from "./assert.js";
import { Buffer, StringDecoder, TextDecoder, TextEncoder } from "./buffer.js";
import { childProcess } from "./child_process.js";
import { console } from "./console.js";
import { crypto, webCrypto, zlib } from "./crypto.js";
import { structuredClone } from "./equality.js";
import { AbortController, AbortSignal, Event, EventEmitter, EventTarget } from "./events.js";
import { fetch, Headers, Request, Response } from "./fetch.js";
import { fs } from "./fs.js";
import { timerFunctions, timerPromises } from "./loop.js";
import { native, unsupported } from "./native.js";
import { path } from "./path.js";
import { os, performance, process } from "./process.js";
import { readline } from "./readline.js";
import { consumers, Stream } from "./stream.js";
import { test } from "./test.js";
import { ToolError, tools } from "./tools.js";
import { querystring, URL, url, URLSearchParams } from "./url.js";
import { util } from "./util.js";

// Many packages import these and then don't use them, so only a call is refused.
const ABSENT = ["async_hooks", "cluster", "dgram", "dns", "http", "http2", "https", "net", "tls", "v8", "vm", "worker_threads"];

const absent = (name) =>
  new Proxy({}, {
    get: (_, member) => (typeof member === "string" && !/^(then|__)/.test(member) ? function () { unsupported(`${name}.${member}`); } : undefined),
  });

export const builtins = {
  ...Object.fromEntries(ABSENT.map((name) => [name, absent(name)])),
  assert,
  "assert/strict": assert.strict,
  buffer: { Buffer, atob, btoa },
  child_process: childProcess,
  console,
  crypto,
  events: EventEmitter,
  fs,
  "fs/promises": fs.promises,
  os,
  path,
  "path/posix": path,
  perf_hooks: { performance },
  process,
  querystring,
  readline,
  "readline/promises": readline,
  stream: Stream,
  "stream/consumers": consumers,
  "stream/promises": Stream.promises,
  string_decoder: { StringDecoder },
  test,
  timers: timerFunctions,
  "timers/promises": timerPromises,
  tty: { isatty: () => false },
  url,
  util,
  "util/types": util.types,
  zlib,
};

timerFunctions.setTimeout[util.promisify.custom] = timerPromises.setTimeout;

const globals = {
  ...timerFunctions,
  ...{ AbortController, AbortSignal, Buffer, CustomEvent: Event, Event, EventTarget, TextDecoder, TextEncoder, URL, URLSearchParams },
  ...{ Headers, Request, Response, ToolError, console, fetch, fs, performance, process, structuredClone, tools },
  crypto: webCrypto,
  global: globalThis,
};
for (const [name, value] of Object.entries(globals)) {
  Object.defineProperty(globalThis, name, { value, writable: true, configurable: true });
}
Object.defineProperty(Math, "random", { value: native.random });

// The engine has no `Intl`. Its own version of this would silently leave out the separators.
for (const prototype of [Number.prototype, BigInt.prototype]) {
  Object.defineProperty(prototype, "toLocaleString", {
    value(locale = "en-US", { minimumFractionDigits = 0, maximumFractionDigits = Math.max(minimumFractionDigits, 3), ...rest } = {}) {
      if (!/^en(-US|-GB)?$/.test(locale) || Object.keys(rest).length) unsupported("Intl");
      const [whole, fraction = ""] = (this.toFixed?.(maximumFractionDigits) ?? String(this)).split(".");
      const digits = fraction.replace(/0+$/, "").padEnd(minimumFractionDigits, "0");
      return whole.replace(/\B(?=(\d{3})+$)/g, ",") + (digits && `.${digits}`);
    },
  });
}
