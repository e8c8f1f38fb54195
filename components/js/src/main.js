// The `js` command.

import { Buffer } from "node:buffer";
import { inspect } from "node:util";
import { console } from "./console.js";
import { fs } from "./fs.js";
import { runScript } from "./modules.js";
import { absolute, process, start } from "./process.js";
import { runTimers, timers } from "./timers.js";
import { ToolError, tools } from "./tools.js";

const HELP = `Usage: js [-e SCRIPT | -p SCRIPT | FILE | -] [ARGUMENT]...
Run JavaScript, from standard input if no script is named. It may use \`await\` at the top level.

  -e, --eval SCRIPT   run SCRIPT
  -p, --print SCRIPT  run SCRIPT, and print the value of its last statement
  -h, --help          print this

Globals: console, process, require, fs, Buffer, and tools, as in \`await tools.NAME({ key: value })\`.`;
const [FAILED, WRONG_USAGE, NEVER_FINISHED] = [1, 2, 13];
// This file and the engine's glue are all that have these names in a stack.
const OUR_FRAME = /@(main\.js|.*\/initializer\.js)[: ]/;
// The engine throws this bare string.
const OUT_OF_MEMORY = "out of memory";

function refuse(problem) {
  console.error(`js: ${problem}\nTry 'js --help' for more information.`);
  process.exit(WRONG_USAGE);
}

function chooseScript([first = "-", ...rest]) {
  if (first === "-h" || first === "--help") {
    console.log(HELP);
    process.exit(0);
  }
  if (["-e", "--eval", "-p", "--print"].includes(first)) {
    const source = rest.shift() ?? refuse(`${first} requires an argument`);
    return { source, name: "[eval]", operands: rest, prints: first.includes("-p") };
  }
  if (first === "-") return { source: fs.readFileSync(0, "utf8"), name: "[stdin]", operands: ["-", ...rest] };
  if (first.startsWith("-")) refuse(`unrecognized option '${first}'`);
  const name = absolute(first);
  return { source: fs.readFileSync(name, "utf8"), name, operands: [name, ...rest] };
}

/** Trap with the memory grown to its cap, which is how a host knows that its limit was the cause. */
function giveUpForMemory() {
  const held = [];
  for (let size = 2 ** 30; size >= 2 ** 22; ) {
    try {
      held.push(new ArrayBuffer(size));
    } catch {
      size /= 2;
    }
  }
  // JavaScript has no `abort`, but this engine traps when asked to load a module at run time.
  globalThis.eval("import('')");
}

function fail(error) {
  if (error === OUT_OF_MEMORY) giveUpForMemory();
  if (error instanceof Error) {
    const frames = (error.stack ?? "").split("\n").filter((frame) => frame && !OUR_FRAME.test(frame));
    const places = error instanceof SyntaxError && !frames.length ? [`line ${error.lineNumber}`] : frames;
    const lines = places.slice(0, 10).map((frame) => `    at ${decodeURI(frame.replace(/^@/, "").replace("@", " "))}`);
    console.error("%s", [`${error.name}: ${error.message}`, ...lines].join("\n"));
  } else {
    console.error("Uncaught %s", inspect(error));
  }
  process.exit(FAILED);
}

async function main() {
  const [command, ...words] = start();
  const { source, name, operands, prints } = chooseScript(words);
  process.argv = [command, ...operands];
  Object.assign(globalThis, timers, { Buffer, ToolError, console, fs, global: globalThis, process, tools });
  let finished = false;
  Promise.resolve(runScript(source, name)).then((value) => {
    finished = true;
    if (prints) console.log(value);
  }, fail);
  await runTimers((result) => Promise.resolve(result).catch(fail));
  if (!finished) console.error("js: the script waits for a promise that nothing can settle");
  process.exit(finished ? undefined : NEVER_FINISHED);
}

export const run = { run: () => main().catch(fail) };
