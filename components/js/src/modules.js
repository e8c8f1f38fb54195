// Evaluating scripts, with `require` and the simple forms of `import`.

import assert from "node:assert";
import { Buffer } from "node:buffer";
import events from "node:events";
import path from "node:path";
import util from "node:util";
import { fs } from "./fs.js";
import { absolute, process, readline } from "./process.js";

const BUILT_IN = {
  assert,
  buffer: { Buffer },
  events,
  fs,
  "fs/promises": fs.promises,
  path: { ...path, resolve: absolute, relative: (from, to) => path.relative(absolute(from), absolute(to)) },
  process,
  readline,
  util,
};
const IMPORT = /^[ \t]*import\s+(?:([\w$]+)\s*,?\s*)?(?:\*\s*as\s+([\w$]+)|(\{[^}]*\}))?\s*from\s*(["'][^"'\n]+["'])/gm;
const DYNAMIC_IMPORT = /(?<![\w$.])import(?=\(["'][^"'\n]+["']\))|(?<=\bawait )import(?=\()/g;
const evaluate = globalThis.eval;
const loaded = new Map();

/** The engine can't load modules at run time, so an `import` becomes a `require` on as many lines. */
function withoutImports(source) {
  return source.replace(DYNAMIC_IMPORT, "require.later").replace(IMPORT, (statement, first, all, some, specifier) => {
    const targets = [first, all, some?.replace(/\s+as\s+/g, ": ").replaceAll("\n", " ")].filter(Boolean);
    const bindings = targets.map((target) => `${target} = require(${specifier})`);
    return `const ${bindings.join(", ")};${statement.replace(/[^\n]/g, "")}`;
  });
}

function prepared(source) {
  return withoutImports(source.replace(/^\ufeff/, "").replace(/^#!.*/, ""));
}

function scopeOf(filename) {
  const module = { exports: {}, filename };
  const folder = path.dirname(filename);
  const require = (specifier) => load(specifier, folder);
  require.later = async (specifier) => ({ default: require(specifier), ...require(specifier) });
  return { module, exports: module.exports, require, __filename: filename, __dirname: folder };
}

function load(specifier, folder) {
  const name = specifier.replace(/^node:/, "");
  if (Object.hasOwn(BUILT_IN, name)) return BUILT_IN[name];
  const candidates = /^[./]/.test(name) ? ["", ".js", ".json", "/index.js"] : [];
  const filename = candidates
    .map((suffix) => absolute(folder, name + suffix))
    .find((candidate) => fs.existsSync(candidate) && fs.statSync(candidate).isFile());
  if (!filename) {
    throw new Error(`Cannot find module '${specifier}'. The built-in ones are ${Object.keys(BUILT_IN).join(", ")}.`);
  }
  if (!loaded.has(filename)) loadFile(filename);
  return loaded.get(filename).exports;
}

function loadFile(filename) {
  const scope = scopeOf(filename);
  const source = fs.readFileSync(filename, "utf8");
  loaded.set(filename, scope.module);
  if (filename.endsWith(".json")) {
    scope.module.exports = JSON.parse(source.replace(/^\ufeff/, ""));
    return;
  }
  const wrapped = `(function (${Object.keys(scope)}) {${prepared(source)}\n})\n//# sourceURL=${encodeURI(filename)}`;
  evaluate(wrapped)(...Object.values(scope));
}

function needsAsync(body) {
  try {
    new Function(body);
    return false;
  } catch {
    return true;
  }
}

/** Run the main script, and return the value of its last statement, or a promise if it has `await`. */
export function runScript(source, name) {
  const scope = scopeOf(absolute(name));
  scope.require.main = scope.module;
  Object.assign(globalThis, scope);
  const body = prepared(source);
  // In a script with no `async`, `await (x)` parses too, as a call.
  const isAsync = needsAsync(body) || (/\bawait\b/.test(body) && !/\basync\b/.test(body));
  return evaluate(`${isAsync ? `(async () => {${body}\n})()` : body}\n//# sourceURL=${encodeURI(name)}`);
}
