// `node:fs`. Each operation is written once, and also offered with a callback and with a promise.

import { asBuffer, Buffer, bytesOf } from "./buffer.js";
import { timerFunctions, timerPromises } from "./loop.js";
import { coded, host, isObject, systemError, wrongType } from "./native.js";
import { path } from "./path.js";
import { createInterface } from "./readline.js";
import { Readable, Writable } from "./stream.js";
import { fileURLToPath, URL } from "./url.js";

const TYPE_BITS = 0o170000;
const KINDS = { File: 0o100000, Directory: 0o40000, SymbolicLink: 0o120000, FIFO: 0o10000, CharacterDevice: 0o20000, BlockDevice: 0o60000, Socket: 0o140000 };
const constants = { F_OK: 0, X_OK: 1, W_OK: 2, R_OK: 4, COPYFILE_EXCL: 1 };

const settings = (options) => (typeof options === "string" ? { encoding: options } : (options ?? {}));
const modeOf = (mode) => (typeof mode === "string" ? parseInt(mode, 8) : mode);
const seconds = (time) => (time instanceof Date ? time / 1000 : Number(time));

function nameOf(name) {
  if (typeof name === "string") return name;
  if (name instanceof URL) return fileURLToPath(name);
  return Buffer.isBuffer(name) ? name.toString() : wrongType("path", "of type string or an instance of Buffer or URL");
}

/** Call the host with paths or a descriptor, and word a failure as Node would. */
function system(syscall, call, targets, ...rest) {
  const given = targets.map((target) => (typeof target === "number" ? target : nameOf(target)));
  try {
    return host(call, ...given, ...rest);
  } catch (error) {
    throw error.code ? systemError(error, syscall, ...given.filter((each) => typeof each === "string")) : error;
  }
}

class Entry {
  #mode;

  constructor(mode, fields) {
    this.#mode = mode;
    Object.assign(this, fields);
  }

  static {
    for (const [kind, bits] of Object.entries(KINDS)) {
      this.prototype[`is${kind}`] = function () {
        return (this.#mode & TYPE_BITS) === bits;
      };
    }
  }
}

class Stats extends Entry {}
class Dirent extends Entry {}

function describer(syscall) {
  return (target, { throwIfNoEntry = true } = {}) => {
    if (!throwIfNoEntry && !exists(target, syscall === "stat")) return undefined;
    const found = system(syscall, "stat", [target], syscall === "stat");
    const [atime, mtime, ctime] = [found.atimeMs, found.mtimeMs, found.ctimeMs].map((time) => new Date(Math.round(time)));
    return new Stats(found.mode, { ...found, atime, mtime, ctime });
  };
}

function exists(name, follow = true) {
  try {
    return Boolean(host("stat", nameOf(name), follow));
  } catch {
    return false;
  }
}

function open(name, flag = "r", mode = 0o666) {
  if (!/^(rs?|[wa]x?)\+?$/.test(flag)) throw coded(TypeError, "ERR_INVALID_ARG_VALUE", `The flags ${flag} are not supported`);
  const access = flag.includes("+") ? "both" : flag[0] === "r" ? "read" : "write";
  const more = { r: [], w: ["create", "truncate"], a: ["create", "append"] }[flag[0]];
  return system("open", "open", [name], [access, ...more, ...(flag.includes("x") ? ["exclusive"] : [])], modeOf(mode));
}

function withFile(target, { flag, mode }, use) {
  if (typeof (target?.fd ?? target) === "number") return use(target.fd ?? target);
  const fd = open(target, flag, mode);
  try {
    return use(fd);
  } finally {
    host("close", fd);
  }
}

const operations = {
  open,
  close: (fd) => system("close", "close", [fd]),
  stat: describer("stat"),
  lstat: describer("lstat"),
  fstat: describer("fstat"),
  access: (name, mode = 0) => system("access", "access", [name], mode),
  chmod: (name, mode) => system("chmod", "chmod", [name], modeOf(mode)),
  utimes: (name, accessed, modified) => system("utime", "utime", [name], seconds(accessed), seconds(modified)),
  ftruncate: (fd, size = 0) => system("ftruncate", "ftruncate", [fd], size),
  truncate: (name, size) => withFile(name, { flag: "r+" }, (fd) => operations.ftruncate(fd, size)),
  realpath: (name) => system("lstat", "realpath", [name]),
  readlink: (name) => system("readlink", "readlink", [name]),
  unlink: (name) => system("unlink", "unlink", [name]),
  rename: (from, to) => system("rename", "rename", [from, to]),
  link: (from, to) => system("link", "link", [from, to]),
  symlink: (target, name) => system("symlink", "symlink", [target, name]),
  rmdir: (name, options) => (options?.recursive ? operations.rm(name, options) : system("rmdir", "rmdir", [name])),

  read(fd, buffer, ...rest) {
    const { offset = 0, length = buffer.byteLength - offset, position } = isObject(rest[0]) ? rest[0] : { offset: rest[0], length: rest[1], position: rest[2] };
    return asBuffer(system("read", "read", [fd], length, position >= 0 ? position : null)).copy(asBuffer(buffer), offset);
  },

  write(fd, data, ...rest) {
    if (typeof data === "string") return system("write", "write", [fd], bytesOf(data, rest[1]), rest[0]);
    const [offset = 0, length = data.byteLength - offset, position] = rest;
    return system("write", "write", [fd], bytesOf(data).subarray(offset, offset + length), position);
  },

  readFile(target, options) {
    const bytes = asBuffer(withFile(target, settings(options), (fd) => system("read", "readAll", [fd])));
    return settings(options).encoding ? bytes.toString(settings(options).encoding) : bytes;
  },

  writeFile(target, data, options) {
    const bytes = bytesOf(data, settings(options).encoding);
    withFile(target, { flag: "w", ...settings(options) }, (fd) => system("write", "write", [fd], bytes));
  },

  appendFile: (target, data, options) => operations.writeFile(target, data, { flag: "a", ...settings(options) }),

  copyFile(from, to, mode) {
    const code = mode & constants.COPYFILE_EXCL && exists(to) ? "EEXIST" : exists(`${nameOf(to)}/.`) && "EISDIR";
    if (code) throw systemError({ code }, "copyfile", nameOf(from), nameOf(to));
    system("copyfile", "copyfile", [from, to]);
  },

  cp(from, to, options = {}) {
    const [source, target] = [nameOf(from), nameOf(to)];
    if (options.filter && !options.filter(source, target)) return;
    const found = operations[options.dereference ? "stat" : "lstat"](source);
    if (found.isDirectory() && !options.recursive) {
      throw coded(Error, "ERR_FS_EISDIR", `Path is a directory: cp returned EISDIR (${source} is a directory (not copied))`);
    }
    operations.mkdir(found.isDirectory() ? target : path.dirname(target), { recursive: true });
    if (found.isDirectory()) {
      for (const name of operations.readdir(source)) operations.cp(path.join(source, name), path.join(target, name), options);
    } else if (options.force !== false || !exists(target, false)) {
      operations.rm(target, { force: true });
      if (found.isSymbolicLink()) operations.symlink(operations.readlink(source), target);
      else operations.copyFile(source, target);
    } else if (options.errorOnExist) {
      throw systemError({ code: "EEXIST" }, "cp", target);
    }
  },

  readdir(folder, options) {
    const { withFileTypes, recursive } = settings(options);
    const [top, found, pending] = [nameOf(folder), [], [""]];
    for (const below of pending) {
      const parentPath = below ? path.join(top, below) : top;
      for (const [name, mode] of system("scandir", "scandir", [parentPath])) {
        found.push(withFileTypes ? new Dirent(mode, { name, parentPath, path: parentPath }) : path.join(below, name));
        if (recursive && mode === KINDS.Directory) pending.push(path.join(below, name));
      }
    }
    return found;
  },

  /** With `recursive`, it returns the first folder that it made. */
  mkdir(name, options) {
    const { recursive = false, mode = 0o777 } = isObject(options) ? options : { mode: options };
    const parent = path.dirname(nameOf(name));
    if (recursive && exists(name) && operations.stat(name).isDirectory()) return undefined;
    const first = recursive && !exists(parent) ? operations.mkdir(parent, options) : undefined;
    system("mkdir", "mkdir", [name], modeOf(mode));
    return recursive ? (first ?? path.resolve(nameOf(name))) : undefined;
  },

  mkdtemp(prefix) {
    const name = nameOf(prefix) + asBuffer(host("random", 3)).toString("hex");
    system("mkdtemp", "mkdir", [name], 0o700);
    return name;
  },

  rm(name, { recursive = false, force = false } = {}) {
    if (force && !exists(name, false)) return;
    if (!operations.lstat(name).isDirectory()) return operations.unlink(name);
    if (!recursive) throw coded(Error, "ERR_FS_EISDIR", `Path is a directory: rm returned EISDIR (is a directory) ${name}`);
    for (const inner of operations.readdir(name)) operations.rm(path.join(nameOf(name), inner), { recursive });
    operations.rmdir(name);
  },
};

/** Open at once, but report a failure later, when the stream has listeners. */
function fileStream(Kind, name, options, flag, hooks) {
  const guarded = (work) => {
    try {
      return work();
    } catch (error) {
      stream.destroy(error);
    }
  };
  const destroy = (error, done) => (stream.fd === undefined || host("close", stream.fd), done(error));
  const stream = new Kind({ ...options, destroy, ...hooks(guarded) });
  stream.fd = options.fd ?? guarded(() => open(name, options.flags ?? flag, options.mode));
  if (stream.fd !== undefined) timerFunctions.setImmediate(() => stream.emit("open", stream.fd));
  return Object.assign(stream, { path: name, close: (done) => (done && stream.once("close", done), stream.end?.() ?? stream.destroy()) });
}

function createReadStream(name, options) {
  let { start: position, end = Infinity } = settings(options);
  let left = end + 1 - (position ?? 0);
  return fileStream(Readable, name, settings(options), "r", (guarded) => ({
    read(size) {
      const bytes = guarded(() => system("read", "read", [this.fd], Math.min(size, left), position)) ?? [];
      left -= bytes.length;
      if (position !== undefined) position += bytes.length;
      timerFunctions.setImmediate(() => this.push(bytes.length ? bytes : null));
    },
  }));
}

function createWriteStream(name, options) {
  return fileStream(Writable, name, settings(options), "w", (guarded) => ({
    write(chunk, _, done) {
      guarded(() => (operations.write(this.fd, chunk), done()));
    },
  }));
}

const promises = { constants };
export const fs = { constants, promises, Stats, Dirent, createReadStream, createWriteStream, existsSync: (name) => exists(name) };

for (const [verb, operation] of Object.entries(operations)) {
  const later = async (...values) => (await timerPromises.setImmediate(), operation(...values));
  fs[`${verb}Sync`] = operation;
  fs[verb] = (...values) => {
    const callback = typeof values.at(-1) === "function" ? values.pop() : wrongType("cb", "of type function");
    const call = (...results) => timerFunctions.setImmediate(callback, ...results);
    later(...values).then((result) => (result === undefined ? call(null) : call(null, result)), call);
  };
  promises[verb] = later;
}

promises.open = async (...values) => {
  const fd = open(...values);
  return {
    fd,
    close: () => promises.close(fd),
    stat: () => promises.fstat(fd),
    truncate: (size) => promises.ftruncate(fd, size),
    readFile: (options) => promises.readFile(fd, options),
    writeFile: (data, options) => promises.writeFile(fd, data, options),
    appendFile: (data, options) => promises.writeFile(fd, data, options),
    read: async (buffer, ...rest) => ({ bytesRead: operations.read(fd, buffer, ...rest), buffer }),
    write: async (buffer, ...rest) => ({ bytesWritten: operations.write(fd, buffer, ...rest), buffer }),
    readLines: () => createInterface({ input: createReadStream(null, { fd }) }),
  };
};
