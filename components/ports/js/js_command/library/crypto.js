// The hashes and randomness of `node:crypto`, and `node:zlib`.

import { asBuffer, Buffer, bytesOf } from "./buffer.js";
import { timerFunctions } from "./loop.js";
import { host } from "./native.js";
import { Transform } from "./stream.js";

/** A stream that gives its whole input to `convert` at the end. */
function converter(convert) {
  const chunks = [];
  const result = () => convert(Buffer.concat(chunks));
  const flush = (done) => Promise.try(result).then((bytes) => done(null, bytes), done);
  return { chunks, result, stream: new Transform({ transform: (chunk, _, done) => (chunks.push(chunk), done()), flush }) };
}

function createHash(algorithm, key) {
  const name = algorithm.toLowerCase().replace(/^sha-/, "sha").replace("-", "_");
  const digest = (bytes) => asBuffer(host("digest", name, bytes, key));
  digest(Buffer.alloc(0)); // Refuses an unknown algorithm now.
  const { chunks, result, stream } = converter(digest);
  return Object.assign(stream, {
    update: (data, encoding) => (chunks.push(Buffer.from(bytesOf(data, encoding))), stream),
    digest: (encoding) => (encoding ? result().toString(encoding) : result()),
  });
}

const randomBytes = (size) => asBuffer(host("random", size));

function randomInt(low, high) {
  if (high === undefined) [low, high] = [0, low];
  return low + Number(BigInt(`0x${randomBytes(16).toString("hex")}`) % BigInt(high - low));
}

export const webCrypto = {
  getRandomValues: (view) => (randomBytes(view.byteLength).copy(asBuffer(view)), view),
  randomUUID() {
    const bytes = randomBytes(16);
    [bytes[6], bytes[8]] = [(bytes[6] & 0x0f) | 0x40, (bytes[8] & 0x3f) | 0x80];
    return bytes.toString("hex").replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  },
  subtle: { digest: async (algorithm, data) => createHash(algorithm.name ?? algorithm).update(data).digest().buffer },
};

export const crypto = {
  ...webCrypto,
  webcrypto: webCrypto,
  randomBytes,
  randomInt,
  randomFillSync: webCrypto.getRandomValues,
  createHash: (algorithm) => createHash(algorithm),
  createHmac: (algorithm, key) => createHash(algorithm, bytesOf(key)),
  hash: (algorithm, data, encoding = "hex") => createHash(algorithm).update(data).digest(encoding),
  timingSafeEqual(first, second) {
    if (first.byteLength !== second.byteLength) throw new RangeError("Input buffers must have the same byte length");
    return bytesOf(first).reduce((differences, byte, at) => differences | (byte ^ bytesOf(second)[at]), 0) === 0;
  },
};

export const zlib = {};

const FORMATS = { gzip: "gzip", gunzip: "gzip", deflate: "deflate", inflate: "deflate", deflateRaw: "raw", inflateRaw: "raw", unzip: "any" };
for (const [name, wrapper] of Object.entries(FORMATS)) {
  const convert = (data, { level = -1 } = {}) =>
    asBuffer(/^(gzip|deflate)/.test(name) ? host("compress", bytesOf(data), wrapper, level) : host("decompress", bytesOf(data), wrapper));
  zlib[`${name}Sync`] = convert;
  zlib[`create${name[0].toUpperCase()}${name.slice(1)}`] = (options) => converter((bytes) => convert(bytes, options)).stream;
  zlib[name] = (...values) => {
    const answer = timerFunctions.setImmediate.bind(null, values.pop());
    Promise.try(convert, ...values).then((bytes) => answer(null, bytes), answer);
  };
}
