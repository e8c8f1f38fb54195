// `Buffer`, and turning bytes into text.

import { inspect } from "./inspect.js";
import { coded, host, isObject, wrongType } from "./native.js";

const ENCODINGS = ["utf8", "utf16le", "latin1", "ascii", "hex", "base64", "base64url"];
const ALIASES = { "utf-8": "utf8", "utf-16le": "utf16le", ucs2: "utf16le", "ucs-2": "utf16le", binary: "latin1", "iso-8859-1": "latin1" };
const SHOWN = 50;

const known = (name) => ENCODINGS.find((each) => each === (ALIASES[name.toLowerCase()] ?? name.toLowerCase()));

function encodingOf(name) {
  if (known(name || "utf8")) return known(name || "utf8");
  throw coded(TypeError, "ERR_UNKNOWN_ENCODING", `Unknown encoding: ${name}`);
}

class Bytes extends Uint8Array {
  toString(encoding, start, end) {
    return host("decode", this.subarray(start, end), encodingOf(encoding));
  }

  toJSON() {
    return { type: "Buffer", data: [...this] };
  }

  slice(start, end) {
    return this.subarray(start, end);
  }

  equals(other) {
    return Buffer.compare(this, other) === 0;
  }

  compare(other) {
    return Buffer.compare(this, other);
  }

  copy(target, at = 0, start = 0, end = this.length) {
    const part = this.subarray(start, Math.min(end, start + target.length - at));
    target.set(part, at);
    return part.length;
  }

  write(text, ...rest) {
    const encoding = typeof rest.at(-1) === "string" ? rest.pop() : undefined;
    return Buffer.from(text, encoding).copy(this, rest[0], 0, rest[1]);
  }

  fill(value, ...rest) {
    const encoding = typeof rest.at(-1) === "string" ? rest.pop() : undefined;
    if (typeof value === "number") return super.fill(value, ...rest);
    const [pattern, part] = [Buffer.from(value, encoding), this.subarray(...rest)];
    part.forEach((_, place) => (part[place] = pattern[place % pattern.length]));
    return this;
  }

  indexOf(value, start = 0, encoding) {
    return typeof value === "number" ? super.indexOf(value, start) : host("find", this, Buffer.from(value, encoding), start, false);
  }

  lastIndexOf(value, start = this.length, encoding) {
    return typeof value === "number" ? super.lastIndexOf(value, start) : host("find", this, Buffer.from(value, encoding), start, true);
  }

  includes(...values) {
    return this.indexOf(...values) >= 0;
  }

  [inspect.custom]() {
    const more = this.length - SHOWN;
    const bytes = this.toString("hex", 0, SHOWN).replace(/..(?=.)/g, "$& ");
    return `<Buffer ${bytes}${more > 0 ? ` ... ${more} more byte${more > 1 ? "s" : ""}` : ""}>`;
  }
}

const NUMBERS = { Int8: 1, Uint8: 1, Int16: 2, Uint16: 2, Int32: 4, Uint32: 4, BigInt64: 8, BigUint64: 8, Float32: 4, Float64: 8 };
for (const [type, size] of Object.entries(NUMBERS)) {
  const view = (bytes) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const stem = { Float32: "Float", Float64: "Double" }[type] ?? type;
  for (const order of size > 1 ? ["LE", "BE"] : [""]) {
    for (const name of new Set([stem + order, stem.replace("Uint", "UInt") + order])) {
      Bytes.prototype[`read${name}`] = function (at = 0) {
        return view(this)[`get${type}`](at, order === "LE");
      };
      Bytes.prototype[`write${name}`] = function (value, at = 0) {
        view(this)[`set${type}`](at, value, order === "LE");
        return at + size;
      };
    }
  }
}

export function Buffer(value, ...rest) {
  return typeof value === "number" ? Buffer.alloc(value) : Buffer.from(value, ...rest);
}

/** The same memory, as a Buffer. */
export const asBuffer = (view) => new Bytes(view.buffer, view.byteOffset, view.byteLength);

/** The bytes of text, or of any view of memory. */
export function bytesOf(data, encoding) {
  if (ArrayBuffer.isView(data)) return asBuffer(data);
  if (typeof data === "string" || data instanceof ArrayBuffer) return Buffer.from(data, encoding);
  return wrongType("data", "of type string or an instance of Buffer, TypedArray, or DataView");
}

Buffer.prototype = Object.defineProperty(Bytes.prototype, "constructor", { value: Buffer });
Object.assign(Buffer, {
  [Symbol.species]: Bytes,
  from(value, detail, length) {
    if (typeof value === "string") return asBuffer(host("encode", value, encodingOf(detail)));
    if (value instanceof ArrayBuffer) return new Bytes(value, detail, length);
    if (!isObject(value)) wrongType("first", "of type string or an instance of Buffer, ArrayBuffer, or Array");
    return new Bytes(value.type === "Buffer" ? value.data : value);
  },
  alloc: (size, filling, encoding = "utf8") => (filling ? new Bytes(size).fill(filling, encoding) : new Bytes(size)),
  allocUnsafe: (size) => new Bytes(size),
  allocUnsafeSlow: (size) => new Bytes(size),
  isBuffer: (value) => value instanceof Bytes,
  isEncoding: (name) => typeof name === "string" && Boolean(known(name)),
  byteLength: (data, encoding) => bytesOf(data, encoding).length,
  concat(parts, size = parts.reduce((sum, part) => sum + part.length, 0)) {
    const whole = new Bytes(size);
    parts.reduce((at, part) => at + asBuffer(part).copy(whole, at), 0);
    return whole;
  },
  compare(first, second) {
    const place = first.findIndex((byte, at) => byte !== second[at]);
    return Math.sign(place < 0 || place >= second.length ? first.length - second.length : first[place] - second[place]);
  },
});

/** How many bytes at the end are only the start of a character. */
function unfinished(bytes, encoding) {
  if (encoding.startsWith("base64")) return bytes.length % 3;
  if (encoding === "utf16le") return bytes.length % 2 || ((bytes.at(-1) & 0xfc) === 0xd8 ? 2 : 0);
  const back = encoding === "utf8" && [1, 2, 3].find((count) => (bytes.at(-count) & 0xc0) !== 0x80);
  return back && Math.clz32(~(bytes.at(-back) << 24)) > back ? back : 0;
}

export class StringDecoder {
  #held = Buffer.alloc(0);

  constructor(encoding) {
    this.encoding = encodingOf(encoding);
  }

  write(data) {
    if (typeof data === "string") return data;
    const bytes = Buffer.concat([this.#held, bytesOf(data)]);
    const whole = bytes.length - unfinished(bytes, this.encoding);
    this.#held = bytes.subarray(whole);
    return bytes.toString(this.encoding, 0, whole);
  }

  end(data = "") {
    const text = this.write(data) + this.#held.toString(this.encoding);
    this.#held = Buffer.alloc(0);
    return text;
  }
}

export class TextEncoder {
  encoding = "utf-8";

  encode(text = "") {
    return host("encode", String(text), "utf8");
  }
}

export class TextDecoder {
  #decoder;
  #atStart = true;

  constructor(encoding = "utf-8", { fatal = false, ignoreBOM = false } = {}) {
    this.#decoder = new StringDecoder(encoding);
    Object.assign(this, { encoding, fatal, ignoreBOM });
  }

  decode(data = Buffer.alloc(0), { stream = false } = {}) {
    const text = this.#decoder[stream ? "write" : "end"](bytesOf(data));
    if (this.fatal && text.includes("\ufffd") && !bytesOf(data).includes("\ufffd")) {
      throw coded(TypeError, "ERR_ENCODING_INVALID_ENCODED_DATA", `The encoded data was not valid for encoding ${this.encoding}`);
    }
    const dropsMark = this.#atStart && !this.ignoreBOM;
    this.#atStart = !stream || (this.#atStart && !text);
    return dropsMark ? text.replace(/^\ufeff/, "") : text;
  }
}
