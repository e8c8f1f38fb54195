// witbox:process carries bytes as strings, with one character from U+0000 to U+00FF for each.

import { Buffer } from "node:buffer";
import * as streams from "witbox:process/streams@0.1.0";

const BLOCK = 1 << 20;
const NOT_ASCII = /[^\0-\x7f]/;

export function toWire(data) {
  if (typeof data !== "string") return Buffer.from(data).toString("latin1");
  // The engine does these two natively, which is far faster than a loop here.
  return NOT_ASCII.test(data) ? unescape(encodeURIComponent(data.toWellFormed())) : data;
}

export function toBuffer(wire) {
  return Buffer.from(wire, "latin1");
}

export function toText(wire) {
  try {
    return NOT_ASCII.test(wire) ? decodeURIComponent(escape(wire)) : wire;
  } catch {
    return toBuffer(wire).toString(); // Puts U+FFFD for what isn't UTF-8.
  }
}

export function readAll(fd) {
  const blocks = [];
  for (let block; (block = streams.read(fd, BLOCK)); ) blocks.push(block);
  return blocks.join("");
}

export function writeAll(fd, data) {
  const wire = toWire(data);
  for (let start = 0; start < wire.length; start += BLOCK) {
    streams.write(fd, wire.slice(start, start + BLOCK));
  }
}
