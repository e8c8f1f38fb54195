// `node:util`.

import { TextDecoder, TextEncoder } from "./buffer.js";
import { isDeepEqual } from "./equality.js";
import { format, inspect } from "./inspect.js";
import { nextTick } from "./loop.js";
import { coded, native } from "./native.js";
import { process } from "./process.js";

function promisify(original) {
  return (
    original[promisify.custom] ??
    function (...values) {
      return new Promise((resolve, reject) => original.call(this, ...values, (error, value) => (error ? reject(error) : resolve(value))));
    }
  );
}

promisify.custom = Symbol.for("nodejs.util.promisify.custom");

function callbackify(original) {
  return function (...values) {
    const callback = values.pop();
    original.apply(this, values).then((value) => nextTick(callback, null, value), (error) => nextTick(callback, error));
  };
}

function parseArgs({ args, options = {}, strict = true, allowPositionals = !strict } = {}) {
  const words = [...(args ?? process.argv.slice(process.execArgv.some((word) => /^(-[ep]|--eval|--print)/.test(word)) ? 1 : 2))];
  const [values, positionals] = [Object.create(null), []];
  const refuse = (code, message) => {
    if (strict) throw coded(TypeError, `ERR_PARSE_ARGS_${code}`, message);
  };
  const set = (name, written, attached) => {
    const { type, multiple } = options[name] ?? refuse("UNKNOWN_OPTION", `Unknown option '${written}'`) ?? {};
    if (type === "boolean" && attached !== undefined) refuse("INVALID_OPTION_VALUE", `Option '${written}' does not take an argument`);
    const value = attached ?? (type === "string" ? words.shift() : true);
    if (value === undefined) refuse("INVALID_OPTION_VALUE", `Option '${written} <value>' argument missing`);
    values[name] = multiple ? [...(values[name] ?? []), value] : (value ?? true);
  };
  for (let word; (word = words.shift()) !== undefined; ) {
    const [, long, attached] = /^--([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    if (word === "--") positionals.push(...words.splice(0));
    else if (long) set(long, `--${long}`, attached);
    else if (!/^-./.test(word)) positionals.push(word);
    else {
      const name = Object.keys(options).find((each) => options[each].short === word[1]) ?? word[1];
      const [takesValue, rest] = [options[name]?.type === "string", word.slice(2) || undefined];
      if (rest && !takesValue) words.unshift(`-${rest}`);
      set(name, word.slice(0, 2), takesValue ? rest : undefined);
    }
  }
  if (positionals.length && !allowPositionals) {
    throw coded(TypeError, "ERR_PARSE_ARGS_UNEXPECTED_POSITIONAL", `Unexpected argument '${positionals[0]}'. This command does not take positional arguments`);
  }
  for (const [name, option] of Object.entries(options)) if (option.default !== undefined) values[name] ??= option.default;
  return { values, positionals };
}

const types = {
  isNativeError: (value) => native.className(value) === "Error",
  isTypedArray: (value) => ArrayBuffer.isView(value) && !(value instanceof DataView),
  isAsyncFunction: (value) => /^Async/.test(native.className(value) ?? "") && typeof value === "function",
};
for (const kind of ["ArrayBuffer", "DataView", "Date", "GeneratorFunction", "Map", "Promise", "Proxy", "RegExp", "Set", "Uint8Array", "WeakMap", "WeakSet"]) {
  types[`is${kind}`] = (value) => native.className(value) === kind;
}

export const util = {
  TextDecoder,
  TextEncoder,
  callbackify,
  format,
  inspect,
  parseArgs,
  promisify,
  types,
  isDeepStrictEqual: (first, second) => isDeepEqual(first, second),
  deprecate: (original) => original,
  debuglog: () => () => {},
  inherits: (child, parent) => Object.setPrototypeOf(child.prototype, (child.super_ = parent).prototype),
  stripVTControlCharacters: (text) => text.replace(/\x1b\[[\d;?]*[A-Za-z]/g, ""),
};
