// `--test`: finding test files, and running each in a process of its own.

import { childProcess } from "./child_process.js";
import { fs } from "./fs.js";
import { path } from "./path.js";
import { performance, process } from "./process.js";
import { Reporter } from "./reporters.js";
import { harness } from "./test.js";

// A child is told by this variable to send its results to its parent, each on a line that starts with the mark.
const CHILD_VARIABLE = "WITBOX_TEST_CHILD";
const MARK = "\x1eresult ";
const SCRIPT = /\.[cm]?js$/;
const TEST_NAME = /^(test|test-.+|.+[._-]test)\.[cm]?js$/;

/** Choose where this process's own tests report. */
export function connectHarness(style) {
  if (process.env[CHILD_VARIABLE]) {
    delete process.env[CHILD_VARIABLE];
    const { write } = process.stdout; // A test may replace it.
    return Object.assign(harness, { report: (result) => write(`${MARK}${JSON.stringify(result)}\n`), finish() {} });
  }
  const reporter = new Reporter(style);
  Object.assign(harness, { report: (result) => reporter.report(result), finish: () => reporter.finish() });
}

function testsUnder(folder, takesAll = path.basename(folder) === "test") {
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const name = path.join(folder, entry.name);
    if (entry.isDirectory()) return entry.name === "node_modules" ? [] : testsUnder(name, takesAll || entry.name === "test");
    return (takesAll ? SCRIPT : TEST_NAME).test(entry.name) ? [name] : [];
  });
}

/** Returns the exit status. `options` are passed on to each file's process. */
export function runTestFiles(names, options, style) {
  const missing = names.find((name) => !fs.existsSync(name));
  if (missing) {
    process.stderr.write(`Could not find '${path.resolve(missing)}'\n`);
    return 1;
  }
  const reporter = new Reporter(style);
  const places = (names.length ? names : ["."]).map((name) => path.resolve(name));
  for (const file of places.flatMap((place) => (fs.statSync(place).isDirectory() ? testsUnder(place) : [place]))) {
    const [started, env] = [performance.now(), { ...process.env, [CHILD_VARIABLE]: "1" }];
    const { status, stdout, stderr, error } = childProcess.spawnSync(process.execPath, [...options, file], { env, encoding: "utf8" });
    if (error) throw error;
    reporter.comment(stderr);
    const parts = stdout.split(new RegExp(`${MARK}(.*)\n`));
    const results = parts.filter((_, place) => place % 2).map((line) => JSON.parse(line));
    parts.forEach((text, place) => (place % 2 ? reporter.report(results[place >> 1]) : reporter.comment(text)));
    if (!results.length || (status && !results.some((result) => result.failed))) {
      const failure = status ? { message: "test failed", code: "ERR_TEST_FAILURE", frames: [] } : null;
      reporter.report({ name: file, duration: performance.now() - started, notes: [], children: [], failed: Boolean(status), error: failure });
    }
  }
  reporter.finish();
  return Number(reporter.failed);
}
