import { format, inspect } from "node:util";
import { process } from "./process.js";

const to = (stream) => (...values) => void stream.write(`${format(...values)}\n`);
const log = to(process.stdout);
const error = to(process.stderr);

export const console = {
  log,
  info: log,
  debug: log,
  error,
  warn: error,
  dir: (value, options) => log(inspect(value, options)),
  assert(condition, ...message) {
    if (!condition) error(message.length ? `Assertion failed: ${format(...message)}` : "Assertion failed");
  },
};
