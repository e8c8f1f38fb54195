// `console`.

import { format, inspect } from "./inspect.js";
import { isObject } from "./native.js";
import { performance, process } from "./process.js";

let margin = "";
const counts = new Map();
const stopwatches = new Map();

const indented = (text) => (margin ? text.replace(/^/gm, margin) : text);
const to = (stream) => (...values) => void stream.write(`${indented(format(...values))}\n`);
const log = to(process.stdout);
const error = to(process.stderr);

function table(data, chosen) {
  if (!isObject(data)) return log(data);
  const rows = Object.entries(data).map(([index, row]) => [index, isObject(row) ? row : { Values: row }]);
  const columns = chosen ?? [...new Set(rows.flatMap(([, row]) => Object.keys(row)))];
  const cell = (row, column) => (column in row ? inspect(row[column], { depth: 0, breakLength: Infinity }) : "");
  const head = ["(index)", ...columns];
  const body = rows.map(([index, row]) => [index, ...columns.map((column) => cell(row, column))]);
  const widths = head.map((name, at) => body.reduce((most, cells) => Math.max(most, cells[at].length), name.length));
  const rule = ([left, middle, right]) => left + widths.map((width) => "─".repeat(width + 2)).join(middle) + right;
  const line = (cells) => `│ ${cells.map((text, at) => text.padEnd(widths[at])).join(" │ ")} │`;
  log([rule("┌┬┐"), line(head), rule("├┼┤"), ...body.map(line), rule("└┴┘")].join("\n"));
}

export const console = {
  log,
  info: log,
  debug: log,
  error,
  warn: error,
  table,
  dir: (value, options) => log(inspect(value, options)),
  assert(condition, ...message) {
    if (!condition) error(message.length ? `Assertion failed: ${format(...message)}` : "Assertion failed");
  },
  trace: (...values) => error(inspect(Object.assign(new Error(format(...values)), { name: "Trace" }))),
  group(...label) {
    if (label.length) log(...label);
    margin += "  ";
  },
  groupEnd: () => void (margin = margin.slice(2)),
  count(label = "default") {
    counts.set(label, (counts.get(label) ?? 0) + 1);
    log("%s: %d", label, counts.get(label));
  },
  countReset: (label = "default") => void counts.delete(label),
  time: (label = "default") => void stopwatches.set(label, performance.now()),
  timeEnd: (label = "default") => log("%s: %sms", label, (performance.now() - stopwatches.get(label)).toFixed(3)),
};
