// Streams on descriptors: files, pipes and the standard three.

import { asBuffer, bytesOf } from "./buffer.js";
import { nextTick, when } from "./loop.js";
import { host } from "./native.js";
import { Readable, Writable } from "./stream.js";

const BROKEN_PIPE = 141;
const CHUNK = 1 << 16;

/** It waits in the event loop, and not in a read. While it is paused, it doesn't keep the script running. */
export function readerOf(fd, options) {
  let cancel;
  const isReady = (seconds) => host("readable", fd, seconds);
  const stream = new Readable({
    ...options,
    read() {
      cancel = when(isReady, () => {
        const bytes = host("read", fd, CHUNK);
        this.push(bytes.length ? asBuffer(bytes) : null);
      });
    },
    destroy(error, done) {
      cancel?.();
      if (fd > 2) host("close", fd);
      done(error);
    },
  });
  stream.on("pause", () => cancel?.() && stream.once("resume", () => stream._read(CHUNK)));
  return Object.assign(stream, { fd });
}

export function writerOf(fd, options) {
  const write = (chunk, _, done) => {
    try {
      host("write", fd, chunk);
    } catch (error) {
      return done(error);
    }
    done();
  };
  const destroy = (error, done) => (host("close", fd), done(error));
  return Object.assign(new Writable({ ...options, write, destroy }), { fd });
}

/** Standard output or error, which are written at once, so that their order holds. */
export function standardOutput(fd) {
  const write = (data, ...rest) => {
    if (typeof rest.at(-1) === "function") nextTick(rest.pop(), null);
    try {
      host("write", fd, typeof data === "string" && !rest[0] ? data : bytesOf(data, rest[0]));
    } catch (error) {
      if (error.code === "EPIPE") host("exit", BROKEN_PIPE);
      throw error;
    }
    return true;
  };
  return Object.assign(new Writable(), { fd, isStdio: true, write });
}
