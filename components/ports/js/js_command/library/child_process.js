// `node:child_process`, on the sandbox's commands.

import { asBuffer, Buffer, bytesOf } from "./buffer.js";
import { EventEmitter } from "./events.js";
import { nextTick, timerFunctions, when } from "./loop.js";
import { host, unsupported } from "./native.js";
import { process, SIGNALS } from "./process.js";
import { readerOf, writerOf } from "./stdio.js";
import { util } from "./util.js";

/** Sort out `(file, [arguments], [options], [callback])`. */
function request(file, ...rest) {
  const callback = typeof rest.at(-1) === "function" ? rest.pop() : undefined;
  const words = [file, ...(Array.isArray(rest[0]) ? rest.shift() : [])].map(String);
  const options = rest.find(Boolean) ?? {};
  const argv = options.shell ? [options.shell === true ? "/bin/sh" : options.shell, "-c", words.join(" ")] : words;
  return { argv, options, callback, line: words.join(" ") };
}

/** Start it, and return its id and our end of each pipe. Pipes are unbounded, so neither side waits to write. */
function launch({ argv, options: { stdio = "pipe", env = process.env, cwd } }, input) {
  const [ours, theirs, spent] = [[], [], []];
  for (const fd of [0, 1, 2]) {
    const how = (Array.isArray(stdio) ? stdio[fd] : stdio) ?? "pipe";
    if (how === "pipe" || (fd === 0 && input !== undefined)) {
      const ends = host("pipe");
      [ours[fd], theirs[fd]] = fd ? ends : ends.reverse();
    } else if (how === "ignore") {
      theirs[fd] = host("open", "/dev/null", ["both"], 0);
    } else {
      theirs[fd] = how === "inherit" ? fd : typeof (how.fd ?? how) === "number" ? (how.fd ?? how) : unsupported(`stdio: ${how}`);
      continue;
    }
    spent.push(theirs[fd]);
  }
  try {
    if (input !== undefined) host("write", ours[0], input);
    const variables = Object.entries(env).filter(([, value]) => value !== undefined).map((pair) => pair.map(String));
    return { pid: host("spawn", argv, argv[0], variables, cwd?.toString(), theirs), ours };
  } catch (error) {
    return { error, ours };
  } finally {
    for (const fd of spent) host("close", fd);
  }
}

function spawnError(syscall, { argv: [path, ...spawnargs] }, code) {
  return Object.assign(new Error(`${syscall} ${path} ${code}`), { code, syscall: `${syscall} ${path}`, path, spawnargs });
}

const decoded = (bytes, encoding) => (encoding && encoding !== "buffer" ? bytes.toString(encoding) : bytes);

function runToEnd(asked) {
  const { input, timeout, encoding, killSignal = "SIGTERM" } = asked.options;
  const { pid = 0, ours, error: failure } = launch(asked, input === undefined ? input : bytesOf(input));
  if (ours[0] !== undefined) host("close", ours[0]);
  const status = failure ? null : (host("wait", pid, timeout ? timeout / 1000 : null) ?? null);
  const timedOut = !failure && status === null;
  if (timedOut) {
    process.kill(pid, killSignal);
    host("wait", pid, null);
  }
  const output = [undefined, ours[1], ours[2]].map((fd) => {
    if (fd === undefined) return null;
    const bytes = asBuffer(host("readAll", fd));
    host("close", fd);
    return failure ? null : decoded(bytes, encoding);
  });
  const error = (failure || timedOut) && spawnError("spawnSync", asked, failure?.code ?? "ETIMEDOUT");
  return { ...(error && { error }), status, signal: timedOut ? killSignal : null, output, pid, stdout: output[1], stderr: output[2] };
}

function outputOf(asked) {
  const { error, ...result } = runToEnd(asked);
  if (!asked.options.stdio && result.stderr) process.stderr.write(result.stderr);
  if (!error && result.status === 0) return result.stdout;
  const complaint = result.stderr?.length ? `\n${result.stderr}` : "";
  throw Object.assign(error ?? new Error(`Command failed: ${asked.line}${complaint}`), result);
}

class ChildProcess extends EventEmitter {
  exitCode = null;
  signalCode = null;
  killed = false;
  #signal = null;

  constructor(asked) {
    super();
    const { pid, ours, error } = launch(asked);
    this.pid = pid;
    this.stdio = [writerOf, readerOf, readerOf].map((open, fd) => (ours[fd] === undefined ? null : open(ours[fd])));
    [this.stdin, this.stdout, this.stderr] = this.stdio;
    const outputs = this.stdio.slice(1).filter(Boolean);
    let open = outputs.length + 1;
    const closeOne = () => --open || this.emit("close", this.exitCode, this.signalCode);
    for (const stream of outputs) stream.on("close", closeOne);
    const timer = asked.options.timeout && timerFunctions.setTimeout(() => this.kill(asked.options.killSignal), asked.options.timeout);
    const finish = (...event) => {
      timerFunctions.clearTimeout(timer);
      this.stdin?.destroy();
      this.emit(...event);
      nextTick(() => outputs.forEach((stream) => stream.listenerCount("readable") || stream.resume()));
      closeOne();
    };
    if (error) {
      this.exitCode = -2;
      nextTick(finish, "error", spawnError("spawn", asked, error.code));
      return;
    }
    nextTick(() => this.emit("spawn"));
    let status;
    when(
      (seconds) => (status = host("wait", pid, seconds)) !== undefined,
      () => {
        [this.exitCode, this.signalCode] = status === 128 + SIGNALS[this.#signal] ? [null, this.#signal] : [status, null];
        finish("exit", this.exitCode, this.signalCode);
      },
    );
  }

  kill(signal = "SIGTERM") {
    if (this.exitCode !== null || this.signalCode !== null) return false;
    this.#signal = Object.keys(SIGNALS).find((name) => name === signal || SIGNALS[name] === signal);
    return (this.killed = process.kill(this.pid, signal));
  }
}

function collect(asked) {
  const child = new ChildProcess(asked);
  const chunks = [child.stdout, child.stderr].map((stream) => {
    const kept = [];
    stream?.on("data", (chunk) => kept.push(bytesOf(chunk)));
    return kept;
  });
  let failure = null;
  child.on("error", (error) => (failure = error));
  return child.on("close", (code, signal) => {
    const [stdout, stderr] = chunks.map((kept) => decoded(Buffer.concat(kept), asked.options.encoding ?? "utf8"));
    if (code !== 0) {
      failure ??= Object.assign(new Error(`Command failed: ${asked.line}\n${stderr}`), { code, killed: child.killed, signal, cmd: asked.line });
    }
    asked.callback?.(failure, stdout, stderr);
  });
}

function shellRequest(line, ...rest) {
  const options = typeof rest[0] === "function" ? {} : rest.shift();
  return request(line, { ...options, shell: options?.shell || true }, ...rest);
}

export const childProcess = {
  ChildProcess,
  spawn: (...values) => new ChildProcess(request(...values)),
  exec: (...values) => collect(shellRequest(...values)),
  execFile: (...values) => collect(request(...values)),
  spawnSync: (...values) => runToEnd(request(...values)),
  execSync: (...values) => outputOf(shellRequest(...values)),
  execFileSync: (...values) => outputOf(request(...values)),
  fork: () => unsupported("child_process.fork"),
};

for (const run of [childProcess.exec, childProcess.execFile]) {
  run[util.promisify.custom] = (...values) =>
    new Promise((resolve, reject) =>
      run(...values, (error, stdout, stderr) => (error ? reject(Object.assign(error, { stdout, stderr })) : resolve({ stdout, stderr }))),
    );
}
