// The command line, and how a script starts and ends.

import { builtins } from "./builtins.js";
import { console } from "./console.js";
import { inspect } from "./inspect.js";
import { runLoop } from "./loop.js";
import * as modules from "./modules.js";
import { host, native } from "./native.js";
import { path } from "./path.js";
import { process, start } from "./process.js";
import { STYLES } from "./reporters.js";
import { harness } from "./test.js";
import { connectHarness, runTestFiles } from "./test_files.js";

const HELP = `Usage: js [OPTION]... [-e SCRIPT | -p SCRIPT | FILE | -] [ARGUMENT]...
Run JavaScript, from standard input if no script is named. It may use \`await\` at the top level.

  -e, --eval SCRIPT          run SCRIPT
  -p, --print SCRIPT         run SCRIPT, and print the value of its last statement
  -c, --check                only check the script's syntax
  -r, --require MODULE       load MODULE first
  --input-type TYPE          take SCRIPT or standard input as a module, or as commonjs
  --test                     run the named test files, or those that are found in the working directory
  --test-name-pattern REGEX  run only the tests whose names match
  --test-only                run only the tests that are marked \`only\`
  --test-reporter NAME       tap or spec
  -v, --version              print the version of Node that it follows
  -h, --help                 print this

Besides Node's globals there are \`fs\`, and \`tools\`, as in \`await tools.NAME({ key: value })\`.`;

const [FAILED, WRONG_USAGE, NEVER_FINISHED] = [1, 2, 13];
const SHORT = { "-e": "--eval", "-p": "--print", "-pe": "--print", "-c": "--check", "-r": "--require", "-v": "--version", "-h": "--help" };
const FLAGS = ["--check", "--test", "--test-only", "--version", "--help", "--no-warnings"];
const WITH_VALUE = ["--eval", "--print", "--require", "--input-type", "--test-name-pattern", "--test-reporter"];

/** True while the main script has a top-level `await` that has not finished. */
let isWaiting = false;

function refuse(problem) {
  console.error("%s", `js: ${problem}\nTry 'js --help' for more information.`);
  process.exit(WRONG_USAGE);
}

/** Take the options off the front of `words`. Each has a list of its values. */
function takeOptions(words) {
  const options = {};
  while (/^-./.test(words[0] ?? "")) {
    const [, written, attached] = /^([^=]*)(?:=(.*))?$/s.exec(words.shift());
    const name = SHORT[written] ?? written;
    if (name === "--") break;
    if (!FLAGS.includes(name) && !WITH_VALUE.includes(name)) refuse(`unrecognized option '${written}'`);
    if (name === "--print" && SHORT[words[0]] === "--eval") words.shift();
    const value = FLAGS.includes(name) || (attached ?? words.shift() ?? refuse(`${written} requires an argument`));
    (options[name] ??= []).push(value);
  }
  return options;
}

function choice(options, name, allowed) {
  const value = options[name]?.at(-1);
  return value === undefined || allowed.includes(value) ? value : refuse(`${name} must be ${allowed.join(" or ")}`);
}

function uncaught(error) {
  if (error instanceof InternalError && error.message === "out of memory") host("outOfMemory");
  modules.forgetRejection(error);
  if (process.emit("uncaughtException", error)) return;
  console.error("%s", error instanceof Error ? inspect(error) : `Uncaught ${inspect(error)}`);
  process.exit(FAILED);
}

const unhandled = (reason, promise) => process.emit("unhandledRejection", reason, promise) || uncaught(reason);

function awaitMain(promise, then) {
  isWaiting = true;
  promise.finally(() => (isWaiting = false)).then(then, uncaught);
}

function exposeCommonJs(module) {
  const { exports, require, filename: __filename, path: __dirname } = module;
  Object.assign(globalThis, { module, exports, require, __filename, __dirname });
}

function runFile(file) {
  const [source, module] = [modules.readSource(file), modules.newModule(file, true)];
  const body = modules.compileCommonJs(source, file);
  if (body) return modules.runCommonJs(module, body);
  if (!modules.declaredType(file)) exposeCommonJs(module); // So that `await` and `require` can be mixed.
  awaitMain(native.compile(source, file, native.MODULE)());
}

/** Run text from -e, -p or standard input, where the built-in modules need no `require`. */
function runText(source, name, type, prints) {
  const file = path.resolve(name);
  const finish = (value) => prints && console.log(value);
  if (type !== "module") {
    exposeCommonJs(modules.newModule(file));
    for (const [key, value] of Object.entries(builtins)) if (/^\w+$/.test(key) && key !== "test") globalThis[key] ??= value;
  }
  const attempt = (flags) => {
    try {
      return type === "module" ? null : native.compile(source, file, flags);
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
    }
  };
  const [plain, waiting] = [attempt(0), /\bawait\b/.test(source) && attempt(native.ASYNC)];
  if (plain) return finish(plain());
  if (waiting) return awaitMain(waiting(), ({ value }) => finish(value));
  awaitMain(native.compile(source, file, native.MODULE)());
}

function run([, ...words]) {
  const given = [...words];
  const options = takeOptions(words);
  if (options["--help"] || options["--version"]) return console.log("%s", options["--help"] ? HELP : process.version);
  const style = choice(options, "--test-reporter", Object.keys(STYLES)) ?? "tap";
  const type = choice(options, "--input-type", ["module", "commonjs"]);
  process.execArgv = given.slice(0, given.length - words.length);
  if (options["--test"]) process.exit(runTestFiles(words, process.execArgv.filter((word) => word !== "--test"), style));
  connectHarness(style);
  harness.only = Boolean(options["--test-only"]);
  harness.namePatterns = (options["--test-name-pattern"] ?? []).map((text) => new RegExp(...(/^\/(.*)\/(\w*)$/.exec(text)?.slice(1) ?? [text])));

  const text = (options["--print"] ?? options["--eval"])?.at(-1);
  const file = text === undefined && (words[0] ?? "-") !== "-" ? modules.resolve(path.resolve(words[0]), "-", "require") : null;
  process.argv = [process.execPath, ...(file ? [path.resolve(words[0]), ...words.slice(1)] : words)];
  const [source, name] = file ? [] : text === undefined ? [modules.readSource(0), "[stdin]"] : [text, "[eval]"];
  if (options["--check"]) return modules.checkSyntax(source ?? modules.readSource(file), file ?? path.resolve(name), type);
  (options["--require"] ?? []).forEach((specifier) => modules.createRequire(path.resolve("-"))(specifier));
  if (file) runFile(file);
  else runText(source, name, type, options["--print"]);
}

function main() {
  native.hooks = modules.loaderHooks;
  const argv = start();
  const handlers = { uncaught, unhandled };
  runLoop(() => run(argv), handlers);
  while (runLoop(() => process.emit("beforeExit", process.exitCode ?? 0), handlers));
  if (isWaiting) {
    console.error("js: the script waits for a promise that nothing can settle");
    process.exitCode ??= NEVER_FINISHED;
  }
  runLoop(() => process.exit(), handlers);
}

Object.defineProperty(globalThis, Symbol.for("main"), { value: main });
