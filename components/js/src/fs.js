// The commonest part of Node's `fs`, on the sandbox's files.

import { Buffer } from "node:buffer";
import path from "node:path";
import * as files from "witbox:process/files@0.1.0";
import * as streams from "witbox:process/streams@0.1.0";
import { absolute } from "./process.js";
import { readAll, toBuffer, toText, toWire, writeAll } from "./wire.js";

const [TYPE_BITS, FOLDER, FILE, LINK] = [0o170000, 0o040000, 0o100000, 0o120000];
const WRITE_FLAGS = { w: { truncate: true }, wx: { exclusive: true }, a: { append: true } };
const REASONS = {
  eacces: "permission denied",
  eexist: "file already exists",
  eisdir: "illegal operation on a directory",
  enoent: "no such file or directory",
  enotdir: "not a directory",
  enotempty: "directory not empty",
  erofs: "read-only file system",
};

const wirePath = (name) => toWire(absolute(name));
const settings = (options) => (typeof options === "string" ? { encoding: options } : (options ?? {}));

function kindTests(mode) {
  const is = (kind) => () => (mode & TYPE_BITS) === kind;
  return { isFile: is(FILE), isDirectory: is(FOLDER), isSymbolicLink: is(LINK) };
}

function withFile(name, flags, use) {
  if (typeof name === "number") return use(name);
  const fd = files.open(wirePath(name), flags, 0o644);
  try {
    return use(fd);
  } finally {
    streams.close(fd);
  }
}

function describe(name, follow) {
  const { mode, size, modified } = files.stat(wirePath(name), follow);
  const mtimeMs = Number(modified) / 1e6;
  return { mode, size: Number(size), mtimeMs, mtime: new Date(mtimeMs), ...kindTests(mode) };
}

function exists(name, follow = true) {
  try {
    return Boolean(describe(name, follow));
  } catch {
    return false;
  }
}

const operations = {
  readFile(name, options) {
    const { encoding } = settings(options);
    const wire = withFile(name, { read: true }, readAll);
    if (!encoding) return toBuffer(wire);
    return /^utf-?8$/i.test(encoding) ? toText(wire) : toBuffer(wire).toString(encoding);
  },

  writeFile(name, data, options) {
    const { encoding, flag = "w" } = settings(options);
    if (!Object.hasOwn(WRITE_FLAGS, flag)) throw new TypeError(`the flag must be w, wx or a, not ${flag}`);
    const content = typeof data === "string" && !encoding ? data : Buffer.from(data, encoding);
    withFile(name, { write: true, create: true, ...WRITE_FLAGS[flag] }, (fd) => writeAll(fd, content));
  },

  appendFile: (name, data, options) => operations.writeFile(name, data, { flag: "a", ...settings(options) }),
  copyFile: (from, to) => operations.writeFile(to, operations.readFile(from)),
  stat: (name) => describe(name, true),
  lstat: (name) => describe(name, false),
  rename: (from, to) => files.rename(wirePath(from), wirePath(to)),
  unlink: (name) => files.unlink(wirePath(name)),
  rmdir: (name) => files.removeDirectory(wirePath(name)),

  readdir(folder, options) {
    const { withFileTypes, recursive } = settings(options);
    return files.entries(wirePath(folder)).flatMap((entry) => {
      const name = toText(entry.name);
      const below = recursive && entry.kind === FOLDER ? operations.readdir(path.join(folder, name), options) : [];
      if (withFileTypes) return [{ name, parentPath: folder, ...kindTests(entry.kind) }, ...below];
      return [name, ...below.map((inner) => path.join(name, inner))];
    });
  },

  mkdir(name, { recursive = false, mode = 0o755 } = {}) {
    if (recursive && exists(name) && describe(name, true).isDirectory()) return;
    if (recursive) operations.mkdir(absolute(name, ".."), { recursive });
    files.makeDirectory(wirePath(name), mode);
  },

  rm(name, { recursive = false, force = false } = {}) {
    if (force && !exists(name, false)) return;
    if (!recursive || !describe(name, false).isDirectory()) return operations.unlink(name);
    for (const inner of operations.readdir(name)) operations.rm(path.join(name, inner), { recursive });
    operations.rmdir(name);
  },
};

function withNodeErrors(verb, operation) {
  return (name, ...rest) => {
    try {
      return operation(name, ...rest);
    } catch (error) {
      if (typeof error.payload !== "string") throw error;
      const code = error.payload.toUpperCase();
      const message = `${code}: ${REASONS[error.payload] ?? "failed"}, ${verb} '${name}'`;
      throw Object.assign(new Error(message), { code, path: name });
    }
  };
}

export const fs = { existsSync: (name) => exists(name), promises: {} };
for (const [verb, operation] of Object.entries(operations)) {
  const sync = withNodeErrors(verb, operation);
  fs[`${verb}Sync`] = sync;
  fs.promises[verb] = async (...values) => sync(...values);
}
