// Measures just-bash on one job, as worker.py does the others: `node just_bash.mjs JOB`.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename } from "node:path";

const { Bash, defineCommand } = createRequire(import.meta.url)("just-bash"); // Unlike `import`, it heeds NODE_PATH.
const { mode, script, rounds, file, calls } = JSON.parse(process.argv[2]);

const add = defineCommand("add", async ([a, b]) => ({ stdout: `${+a + +b}\n`, stderr: "", exitCode: 0 }));

function open() {
  const files = file ? { [`/tmp/${basename(file)}`]: readFileSync(file, "utf8") } : {};
  const limits = ["maxCommandCount", "maxLoopIterations", "maxJqIterations", "maxArrayElements"];
  const executionLimits = Object.fromEntries(limits.map((name) => [name, 1e8]));
  return new Bash({ files, customCommands: [add], executionLimits });
}

const run = async (bash, text) => (await bash.exec(text)).stdout;

function privateBytes() {
  globalThis.gc();
  return 1024 * /Private_Dirty: +(\d+)/.exec(readFileSync("/proc/self/smaps_rollup", "utf8"))[1];
}

async function timed(action) {
  const [outputs, figures] = [new Set([await action()]), []];
  while (figures.length < rounds) {
    const started = performance.now();
    outputs.add(await action());
    figures.push((performance.now() - started) / 1000);
  }
  return { output: outputs.size === 1 ? [...outputs][0] : "It varies.", figures };
}

async function measure() {
  if (mode === "fresh") return timed(() => run(open(), script));
  const bash = open();
  const loop = `t=0; for ((i = 0; i < ${calls}; i++)); do t=$(add $t $i); done; echo $t`;
  if (mode === "calls") return timed(() => run(bash, loop));
  if (mode === "live") return timed(() => run(bash, script));
  const output = await run(bash, script);
  if (mode === "once") return { output, figures: [] };
  const [before, idle] = [privateBytes(), Array.from({ length: rounds }, open)];
  for (const each of idle) await run(each, script);
  return { output, figures: [(privateBytes() - before) / idle.length] };
}

console.log(JSON.stringify(await measure()));
