const { setTimeout: sleep } = require("timers/promises");
const { EventEmitter, once } = require("events");
setTimeout(() => console.log("late"), 300);
setTimeout(() => console.log("never"), 1e6).unref();
setTimeout(() => {
  setTimeout(() => console.log("timeout"));
  setImmediate(() => console.log("immediate"));
  Promise.resolve().then(() => (console.log("promise"), process.nextTick(console.log, "tick in promise")));
  process.nextTick(console.log, "tick");
}, 1);
process.on("unhandledRejection", (reason) => console.log("unhandled", reason));
process.on("uncaughtException", (error) => console.log("uncaught", error.message));
process.on("exit", (status) => console.log("exit", status));
sleep(400).then(async () => {
  Promise.reject(1);
  Promise.reject(2).catch(() => {});
  await sleep(1);
  setTimeout(() => { throw new Error("thrown"); });
  await sleep(50);
  const emitter = new EventEmitter().once("a", (n) => console.log("once", n)).prependListener("a", () => console.log("first"));
  console.log(emitter.emit("a", 1), emitter.emit("a", 2), emitter.emit("b"), emitter.listenerCount("a"));
  setImmediate(() => emitter.emit("b", 1, 2));
  console.log(await once(emitter, "b"));
  await sleep(1e4, null, { signal: AbortSignal.timeout(1) }).catch(() => console.log("aborted"));
  const depth = (n) => (n ? depth(n - 1) + 1 : 0);
  console.log(depth(5000));
  try { depth(1e7); } catch (error) { console.log(error.name); }
  process.exitCode = 4;
});
