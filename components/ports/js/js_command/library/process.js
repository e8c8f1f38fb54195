// `process` and `node:os`.

import { EventEmitter } from "./events.js";
import { nextTick } from "./loop.js";
import { host, systemError } from "./native.js";
import { readerOf, standardOutput } from "./stdio.js";

const NODE_VERSION = "20.19.0"; // The one whose behaviour the library follows.

export const SIGNALS = { SIGHUP: 1, SIGINT: 2, SIGQUIT: 3, SIGABRT: 6, SIGKILL: 9, SIGPIPE: 13, SIGTERM: 15 };

let started = 0;
let isExiting = false;

export const performance = { now: () => host("now") - started };

function exit(status = process.exitCode ?? 0) {
  process.exitCode = status;
  if (!isExiting) {
    isExiting = true;
    process.emit("exit", status);
  }
  host("exit", process.exitCode & 0xff);
}

function hrtime([seconds, nanoseconds] = [0, 0]) {
  const elapsed = Math.round(host("now") * 1e6) - seconds * 1e9 - nanoseconds;
  return [Math.floor(elapsed / 1e9), elapsed % 1e9];
}

hrtime.bigint = () => BigInt(Math.round(host("now") * 1e6));

export const process = Object.assign(new EventEmitter(), {
  argv: [],
  execArgv: [],
  env: {},
  exitCode: undefined,
  platform: "wasi",
  arch: "wasm32",
  version: `v${NODE_VERSION}`,
  versions: { node: NODE_VERSION },
  stdin: readerOf(0),
  stdout: standardOutput(1),
  stderr: standardOutput(2),
  cwd: () => host("getcwd"),
  chdir(folder) {
    try {
      host("chdir", folder);
    } catch (error) {
      throw systemError(error, "chdir", process.cwd(), folder);
    }
  },
  exit,
  hrtime,
  nextTick,
  uptime: () => performance.now() / 1000,
  kill: (pid, signal = "SIGTERM") => (host("kill", pid, SIGNALS[signal] ?? signal), true),
  emitWarning: (warning) => void process.stderr.write(`(node:${process.pid}) Warning: ${warning.message ?? warning}\n`),
});

/** Take on this instance's environment, and return its arguments. */
export function start() {
  const { argv, env, pid } = host("invocation");
  started = host("now");
  performance.timeOrigin = Date.now();
  Object.assign(process, { pid, argv0: argv[0], execPath: `/usr/bin/${argv[0].split("/").at(-1)}` });
  process.env = new Proxy(env, { set: (table, name, value) => Reflect.set(table, name, String(value)) });
  return argv;
}

export const os = {
  EOL: "\n",
  devNull: "/dev/null",
  constants: { signals: SIGNALS },
  platform: () => process.platform,
  arch: () => process.arch,
  type: () => "WASI",
  endianness: () => "LE",
  availableParallelism: () => 1,
  cpus: () => [],
  homedir: () => process.env.HOME ?? "/",
  tmpdir: () => process.env.TMPDIR?.replace(/(?<=.)\/$/, "") || "/tmp",
};
