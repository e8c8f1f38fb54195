// `await tools.pay({ amount: 5 })`, `await tools.hello.greet({ name: "Ada" })` or `tools["acme:hello"]`.

import { Buffer } from "./buffer.js";
import { host } from "./native.js";

/** Its `kind` is "unknown", "invalid", "denied" or "failed". */
export class ToolError extends Error {
  constructor({ kind, message }) {
    super(message);
    Object.assign(this, { name: "ToolError", kind });
  }
}

function plain(key, value) {
  const original = this[key]; // `value` has already been through `toJSON`.
  if (original instanceof Uint8Array) return Buffer.from(original).toString("base64");
  return typeof value === "bigint" ? JSON.rawJSON(String(value)) : value;
}

/** An integer that a double would round becomes a BigInt. */
function exact(_key, value, { source } = {}) {
  return !Number.isSafeInteger(value) && /^-?\d+$/.test(source ?? "") ? BigInt(source) : value;
}

function withBytes(value, pointers) {
  const root = { "": value };
  for (const pointer of pointers) {
    const steps = pointer.split("/").map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
    const last = steps.pop();
    const holder = steps.reduce((place, step) => place[step], root);
    holder[last] = Buffer.from(holder[last], "base64");
  }
  return root[""];
}

async function call([name, ...rest], named = {}) {
  try {
    const [json, binary] = host("tool", name, rest.join(".") || undefined, JSON.stringify(named, plain));
    return withBytes(JSON.parse(json, /\d{16}/.test(json) ? exact : undefined), binary);
  } catch (error) {
    throw error.kind ? new ToolError(error) : error;
  }
}

function target(names) {
  return new Proxy(names.length ? (named) => call(names, named) : {}, {
    // `await` and `console.log` probe for `then` and for symbols, which must not look like tools.
    get: (_, name) => (typeof name === "symbol" || name === "then" ? undefined : target([...names, name])),
  });
}

export const tools = target([]);
