// The engine's binding, and calls to Python.

export const { native } = globalThis;
delete globalThis.native;

export const [PENDING, FULFILLED, REJECTED] = [0, 1, 2];

const REASONS = {
  EACCES: [13, "permission denied"],
  EBADF: [9, "bad file descriptor"],
  EEXIST: [17, "file already exists"],
  EINVAL: [22, "invalid argument"],
  EISDIR: [21, "illegal operation on a directory"],
  ENOENT: [2, "no such file or directory"],
  ENOTDIR: [20, "not a directory"],
  ENOTEMPTY: [39, "directory not empty"],
  EPERM: [1, "operation not permitted"],
  EPIPE: [32, "broken pipe"],
  EROFS: [30, "read-only file system"],
};

export const coded = (Kind, code, message) => Object.assign(new Kind(message), { code });

export function unsupported(what) {
  throw coded(Error, "ERR_NOT_SUPPORTED", `${what} is not available in this JavaScript`);
}

export function wrongType(name, wanted) {
  throw coded(TypeError, "ERR_INVALID_ARG_TYPE", `The "${name}" argument must be ${wanted}`);
}

/** Call Python. What it raises becomes an `Error`. */
export function host(name, ...values) {
  try {
    return native.call(name, ...values);
  } catch (failure) {
    if (failure instanceof Error) throw failure;
    const { message, ...details } = failure;
    throw Object.assign(new Error(message), details);
  }
}

/** An error from the system, worded as Node words it. */
export function systemError({ code, message }, syscall, path, dest) {
  const [number, reason] = REASONS[code] ?? [0, message.toLowerCase()];
  const places = [path, dest].filter((place) => place !== undefined).map((place) => ` '${place}'`);
  const error = new Error(`${code}: ${reason}, ${syscall}${places.join(" ->")}`);
  return Object.assign(error, { errno: -number, code, syscall }, path && { path }, dest && { dest });
}

export const isObject = (value) => typeof value === "object" && value !== null;
