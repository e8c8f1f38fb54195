// `process`, with its standard streams, and `readline`.

import { EventEmitter } from "node:events";
import path from "node:path";
import { exitWithCode } from "wasi:cli/exit@0.2.12";
import * as commands from "witbox:process/commands@0.1.0";
import { readAll, toBuffer, toText, writeAll } from "./wire.js";

const BROKEN_PIPE = 141;

function output(fd) {
  const write = (data) => {
    try {
      writeAll(fd, data);
    } catch (error) {
      if (error.payload === "epipe") exitWithCode(BROKEN_PIPE);
      throw error;
    }
    return true;
  };
  return { fd, isTTY: false, write };
}

/** Gives what `read` returns, to `for await` or to listeners once the script has had time to add them. */
class Source extends EventEmitter {
  constructor(itemEvent, read) {
    super();
    this.readItems = read;
    let started = false;
    this.on("newListener", (event) => {
      if (started || event !== itemEvent) return;
      started = true;
      setTimeout(() => {
        for (const item of read()) this.emit(itemEvent, item);
        this.emit("end");
        this.emit("close");
      });
    });
  }

  async *[Symbol.asyncIterator]() {
    yield* this.readItems();
  }
}

function input() {
  let isText = false;
  const stdin = new Source("data", () => [readAll(0)].filter(Boolean).map(isText ? toText : toBuffer));
  const setEncoding = () => {
    isText = true;
    return stdin;
  };
  return Object.assign(stdin, { fd: 0, isTTY: false, setEncoding, resume: () => stdin });
}

let directory = "/";

function exit(status = process.exitCode ?? 0) {
  const listeners = process.listeners("exit");
  process.removeAllListeners("exit"); // One of them may itself call `exit`.
  process.exitCode = status;
  for (const listener of listeners) listener(status);
  exitWithCode(process.exitCode & 0xff);
}

export const process = Object.assign(new EventEmitter(), {
  argv: [],
  env: {},
  exitCode: undefined,
  platform: "wasi",
  stdin: input(),
  stdout: output(1),
  stderr: output(2),
  cwd: () => directory,
  exit,
  nextTick: (callback, ...values) => queueMicrotask(() => callback(...values)),
});

export const absolute = (...names) => path.resolve(directory, ...names);

/** Take on this instance's environment, and return its arguments. */
export function start() {
  const [pid, invocation] = commands.current();
  process.pid = pid;
  directory = toText(invocation.directory);
  for (const entry of invocation.environment.map(toText)) {
    const cut = entry.indexOf("=");
    process.env[entry.slice(0, cut)] = entry.slice(cut + 1);
  }
  return invocation.arguments.map(toText);
}

export const readline = {
  createInterface(options) {
    if ((options.input ?? options) !== process.stdin) throw new TypeError("readline reads only process.stdin");
    const lines = new Source("line", () => {
      const all = toText(readAll(0)).split(/\r?\n/);
      return all.at(-1) === "" ? all.slice(0, -1) : all;
    });
    return Object.assign(lines, { close() {} });
  },
};
