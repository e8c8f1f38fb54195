// Loading CommonJS and ES modules, and letting each kind use the other.

import { builtins } from "./builtins.js";
import { fs } from "./fs.js";
import { coded, host, isObject, native, PENDING, REJECTED } from "./native.js";
import { rejections } from "./loop.js";
import { path } from "./path.js";
import { fileURLToPath, pathToFileURL } from "./url.js";

const EXCHANGE = "globalThis[Symbol.for('modules')]";
const WRAPPER = "(function (exports, require, module, __filename, __dirname) {";
// Compiling a module also loads what it imports, so only code with one of these in it is tried as a module.
const MODULE_SYNTAX = /\b(import|export|await)\b/;

const cache = Object.create(null);
const state = { main: undefined, onlyChecks: false };

// Generated modules reach CommonJS through this.
const exchange = { exportsOf: (name) => exportsOf(name), namespace: null };
Object.defineProperty(globalThis, Symbol.for("modules"), { value: exchange });

export const readSource = (file) => fs.readFileSync(file, "utf8").replace(/^\ufeff/, "").replace(/^#!/, "//");

function builtinName(specifier) {
  const name = specifier.replace(/^node:/, "");
  return Object.hasOwn(builtins, name) && specifier !== "test" ? `node:${name}` : undefined;
}

export function resolve(specifier, importer, condition) {
  const name = specifier.startsWith("file:") ? fileURLToPath(specifier) : specifier;
  const found = builtinName(name) ?? host("resolve", name, path.dirname(path.resolve(importer)), condition);
  if (found) return found;
  if (condition === "require") throw coded(Error, "MODULE_NOT_FOUND", `Cannot find module '${specifier}'`);
  throw coded(Error, "ERR_MODULE_NOT_FOUND", `Cannot find module '${specifier}' imported from ${importer}`);
}

/** "module" or "commonjs", if the file's name or its package.json says. */
export function declaredType(file) {
  return { ".mjs": "module", ".cjs": "commonjs" }[path.extname(file)] ?? host("packageType", path.dirname(file));
}

/** A function that runs the source as CommonJS, or null if it is an ES module. */
export function compileCommonJs(source, file, type = declaredType(file)) {
  if (type === "module") return null;
  try {
    return native.compile(`${WRAPPER}${source}\n})`, file, 0)();
  } catch (error) {
    if (error instanceof SyntaxError && type !== "commonjs" && MODULE_SYNTAX.test(source)) return null;
    throw error;
  }
}

/** Throw if the source has a syntax error. Nothing is run, and nothing that it imports is read. */
export function checkSyntax(source, file, type) {
  state.onlyChecks = true;
  if (!compileCommonJs(source, file, type)) native.compile(source, file, native.MODULE);
}

export function createRequire(from) {
  const importer = String(from).startsWith("file:") ? fileURLToPath(from) : from;
  const find = (specifier) => resolve(specifier, importer.replace(/\/$/, "/-"), "require");
  const require = (specifier) => exportsOf(find(specifier));
  return Object.defineProperty(Object.assign(require, { resolve: find, cache }), "main", { get: () => state.main });
}

export function newModule(filename, isMain = false) {
  const module = { id: isMain ? "." : filename, filename, path: path.dirname(filename), exports: {}, loaded: false };
  if (isMain) state.main = module;
  return Object.assign(module, { require: createRequire(filename), parent: isMain ? null : state.main });
}

export function runCommonJs(module, body) {
  cache[module.filename] = module;
  try {
    body.call(module.exports, module.exports, module.require, module, module.filename, module.path);
    module.loaded = true;
  } finally {
    if (!module.loaded) delete cache[module.filename];
  }
}

function exportsOf(name) {
  if (name.startsWith("node:")) return builtins[name.slice("node:".length)];
  if (!cache[name]) {
    const source = readSource(name);
    const body = name.endsWith(".json") ? () => (cache[name].exports = parseJson(source, name)) : compileCommonJs(source, name);
    runCommonJs(newModule(name), body ?? (() => (cache[name].exports = requireEsModule(name))));
  }
  return cache[name].exports;
}

function parseJson(source, file) {
  try {
    return JSON.parse(source);
  } catch (error) {
    throw new SyntaxError(`${file}: ${error.message}`);
  }
}

function requireEsModule(file) {
  const source = `import * as namespace from ${JSON.stringify(file)}; ${EXCHANGE}.namespace = namespace;`;
  const outcome = native.compile(source, `${file}?require`, native.MODULE)();
  if (native.promiseState(outcome) === PENDING) {
    throw coded(Error, "ERR_REQUIRE_ASYNC_MODULE", `${file} has a top-level await, so import it instead`);
  }
  if (native.promiseState(outcome) !== REJECTED) return exchange.namespace;
  forgetRejection(native.promiseResult(outcome));
  throw native.promiseResult(outcome);
}

/** The engine rejects a promise of its own for each module that fails, besides the one that it hands out. */
export function forgetRejection(reason) {
  for (const promise of rejections) if (native.promiseResult(promise) === reason) rejections.delete(promise);
}

/** An ES module that exports all that a CommonJS, JSON or built-in one does. That one is run here, to learn its names. */
function facade(name) {
  const exported = exportsOf(name);
  const hasNames = (isObject(exported) || typeof exported === "function") && !name.endsWith(".json");
  const names = hasNames ? Object.keys(exported).filter((key) => key !== "default" && /^[\p{L}_$][\p{L}\d_$]*$/u.test(key)) : [];
  const lines = names.map((key, place) => `const _${place} = all.${key}; export { _${place} as ${key} };`);
  return [`const all = ${EXCHANGE}.exportsOf(${JSON.stringify(name)}); export default all;`, ...lines].join("\n");
}

export const loaderHooks = {
  resolve: (specifier, importer) => (state.onlyChecks ? "node:nothing" : resolve(specifier, importer, "import")),
  load(name) {
    if (state.onlyChecks) return "";
    if (name.startsWith("node:") || name.endsWith(".json")) return facade(name);
    const source = readSource(name);
    return compileCommonJs(source, name) ? facade(name) : source;
  },
  describe(meta, filename) {
    if (!filename.startsWith("/")) return;
    const asUrl = (name) => (name.startsWith("node:") ? name : pathToFileURL(name).href);
    const find = (specifier) => asUrl(resolve(specifier, filename, "import"));
    Object.assign(meta, { url: asUrl(filename), filename, dirname: path.dirname(filename), resolve: find });
  },
  rejected: (promise, isHandled) => void rejections[isHandled ? "delete" : "add"](promise),
};

builtins.module = { createRequire, builtinModules: Object.keys(builtins), isBuiltin: (name) => Boolean(builtinName(name)) };
