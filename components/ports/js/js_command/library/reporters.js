// Printing the results of tests, in TAP or for people.

import { performance, process } from "./process.js";

const indented = (lines, margin) => lines.flatMap((line) => line.split("\n")).map((line) => margin + line);
const reason = (word, given) => (given ? ` # ${word}${given === true ? "" : ` ${given}`}` : "");
const directive = ({ skip, todo }) => reason("SKIP", skip) || reason("TODO", todo);

function tap(result, number) {
  const { name, error, children, duration, notes } = result;
  const block = (key, text) => (text.includes("\n") ? [`${key}: |-`, ...indented([text], "  ")] : [`${key}: '${text.replaceAll("'", "''")}'`]);
  const details = [`duration_ms: ${duration.toFixed(3)}`, ...(result.isSuite ? ["type: 'suite'"] : [])];
  if (error) details.push(...block("error", error.message), ...["code", "name"].flatMap((key) => (error[key] ? block(key, String(error[key])) : [])));
  if (error?.frames.length) details.push("stack: |-", ...indented(error.frames, "  "));
  return [
    `# Subtest: ${name}`,
    ...(children.length ? indented([...children.flatMap((child, place) => tap(child, place + 1)), `1..${children.length}`], "    ") : []),
    `${error ? "not ok" : "ok"} ${number} - ${name.replace(/[\\#]/g, "\\$&")}${directive(result)}`,
    ...indented(["---", ...details, "..."], "  "),
    ...notes.map((note) => `# ${note}`),
  ];
}

function spec(result) {
  const { name, error, children, duration, notes, skip } = result;
  const line = `${error ? "✖" : skip ? "﹣" : "✔"} ${name} (${duration.toFixed(3)}ms)${directive(result)}`;
  if (children.length) return [`▶ ${name}`, ...indented(children.flatMap(spec), "  "), line];
  const details = error ? [`${error.name ? `${error.name}: ` : ""}${error.message}`, ...indented(error.frames, "    at ")] : [];
  return [line, ...indented(details, "  "), ...notes.map((note) => `ℹ ${note}`)];
}

export const STYLES = { tap: { lines: tap, mark: "#" }, spec: { lines: spec, mark: "ℹ" } };

export class Reporter {
  #counts = { tests: 0, suites: 0, pass: 0, fail: 0, cancelled: 0, skipped: 0, todo: 0 };
  #reported = 0;
  #hasBegun = false;
  failed = false;

  constructor(style) {
    this.style = style;
  }

  /** What a test file printed. */
  comment(text) {
    if (text) this.#print(indented([text.replace(/\n$/, "")], this.style === "tap" ? "# " : ""));
  }

  report(result) {
    this.#count(result);
    this.failed ||= result.failed;
    this.#print(STYLES[this.style].lines(result, ++this.#reported));
  }

  finish() {
    const totals = Object.entries({ ...this.#counts, duration_ms: performance.now().toFixed(3) });
    const plan = this.style === "tap" ? [`1..${this.#reported}`] : [];
    this.#print([...plan, ...totals.map(([name, count]) => `${STYLES[this.style].mark} ${name} ${count}`)]);
  }

  #count({ isSuite, skip, todo, failed, children }) {
    this.#counts[isSuite ? "suites" : "tests"]++;
    if (!isSuite) this.#counts[skip ? "skipped" : todo ? "todo" : failed ? "fail" : "pass"]++;
    for (const child of children) this.#count(child);
  }

  #print(lines) {
    if (!this.#hasBegun && this.style === "tap") lines.unshift("TAP version 13");
    this.#hasBegun = true;
    process.stdout.write(`${lines.join("\n")}\n`);
  }
}
