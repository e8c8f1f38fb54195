// `URL` and `URLSearchParams`, `node:url` and `node:querystring`. Host names are not converted to Punycode.

import { Buffer } from "./buffer.js";
import { inspect } from "./inspect.js";
import { coded, isObject } from "./native.js";
import { path } from "./path.js";

const PORTS = { "http:": "80", "https:": "443", "ws:": "80", "wss:": "443", "ftp:": "21", "file:": "" };
const PARTS = /^([a-z][a-z\d+.-]*:)?(?:\/\/([^/?#]*))?([^?#]*)(\?[^#]*)?(#.*)?$/is;
const AUTHORITY = /^(?:([^:]*)(?::(.*))?@)?(\[[\da-f:.]+\]|[^\s:<>^|[\]]*)(?::(\d*))?$/i;
const UNSAFE = { pathname: /[^!-~]|["#<>?`{}]/gu, search: /[^!-~]|["#<>']/gu, hash: /[^!-~]|["<>`]/gu, form: /[^\w*. -]/gu };

const escaped = (text, unsafe) => text.replace(unsafe, (character) => Buffer.from(character).toString("hex").toUpperCase().replace(/../g, "%$&"));
const unescaped = (text) => text.replace(/(%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString());

function pairsIn(query, separator = "&", equals = "=") {
  const pairs = query.replaceAll("+", " ").split(separator).filter(Boolean).map((pair) => pair.split(equals));
  return pairs.map(([name, ...value]) => [unescaped(name), unescaped(value.join(equals))]);
}

export class URLSearchParams {
  #pairs;

  constructor(source = "") {
    const given = !isObject(source) ? pairsIn(String(source).replace(/^\?/, "")) : source[Symbol.iterator] ? source : Object.entries(source);
    this.#pairs = [...given].map(([name, value]) => [String(name), String(value)]);
  }

  get size() {
    return this.#pairs.length;
  }

  getAll(name) {
    return this.#pairs.filter(([key]) => key === name).map(([, value]) => value);
  }

  get(name) {
    return this.getAll(name)[0] ?? null;
  }

  has(name) {
    return this.get(name) !== null;
  }

  append(name, value) {
    this.#pairs.push([String(name), String(value)]);
  }

  delete(name) {
    this.#pairs = this.#pairs.filter(([key]) => key !== name);
  }

  set(name, value) {
    const place = this.#pairs.findIndex(([key]) => key === name);
    this.delete(name);
    this.#pairs.splice(place < 0 ? this.size : place, 0, [String(name), String(value)]);
  }

  sort() {
    this.#pairs.sort(([a], [b]) => (a > b) - (a < b));
  }

  forEach(callback) {
    for (const [name, value] of this) callback(value, name, this);
  }

  entries() {
    return this.#pairs.values().map((pair) => [...pair]);
  }

  keys() {
    return this.entries().map(([name]) => name);
  }

  values() {
    return this.entries().map(([, value]) => value);
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  toString() {
    return this.#pairs.map((pair) => pair.map((text) => escaped(text, UNSAFE.form).replaceAll(" ", "+")).join("=")).join("&");
  }

  [inspect.custom]() {
    return inspect(new Map(this)).replace(/^Map\(\d+\)/, "URLSearchParams");
  }
}

function withoutDots(pathname) {
  const kept = [];
  const parts = pathname.split("/").slice(1);
  for (const part of parts) {
    if (part === "..") kept.pop();
    else if (part !== ".") kept.push(part);
  }
  return `/${[...kept, ...([".", ".."].includes(parts.at(-1)) ? [""] : [])].join("/")}`;
}

export class URL {
  #hasHost;
  #pathname;
  #hash;
  #query;
  #parameters;

  get [Symbol.toStringTag]() {
    return "URL";
  }

  constructor(input, base) {
    const refuse = () => {
      throw Object.assign(coded(TypeError, "ERR_INVALID_URL", "Invalid URL"), { input: String(input) });
    };
    let [, protocol, authority, pathname, search, hash = ""] = PARTS.exec(String(input).trim());
    if (!protocol) {
      const from = base === undefined ? refuse() : new URL(base);
      protocol = from.protocol;
      if (authority === undefined) {
        authority = PARTS.exec(from.href)[2];
        if (!pathname) search ??= from.search;
        if (!pathname.startsWith("/")) pathname = pathname ? from.pathname.replace(/[^/]*$/, "") + pathname : from.pathname;
      }
    }
    const [, username = "", password = "", hostname, port = ""] = AUTHORITY.exec(authority ?? "") ?? refuse();
    protocol = protocol.toLowerCase();
    if ((PORTS[protocol] && !hostname) || port > 65535) refuse();
    this.#hasHost = authority !== undefined || protocol in PORTS;
    Object.assign(this, { protocol, username, password, hostname: hostname.toLowerCase(), pathname, search: search ?? "", hash });
    this.port = port === PORTS[protocol] ? "" : port;
  }

  static canParse(input, base) {
    try {
      return Boolean(new URL(input, base));
    } catch {
      return false;
    }
  }

  get pathname() {
    return this.#pathname;
  }

  set pathname(text) {
    const isRooted = this.#hasHost && (text || this.protocol in PORTS);
    this.#pathname = isRooted ? withoutDots(escaped(text, UNSAFE.pathname).replace(/^\/?/, "/")) : text;
  }

  /** The query stays as it was written, until its parameters are changed. */
  get search() {
    const query = String(this.#parameters) === String(new URLSearchParams(this.#query)) ? this.#query : String(this.#parameters);
    return query && `?${query}`;
  }

  set search(text) {
    this.#query = escaped(String(text).replace(/^\?/, ""), UNSAFE.search);
    this.#parameters = new URLSearchParams(this.#query);
  }

  get searchParams() {
    return this.#parameters;
  }

  get hash() {
    return this.#hash && `#${this.#hash}`;
  }

  set hash(text) {
    this.#hash = escaped(text.replace(/^#/, ""), UNSAFE.hash);
  }

  get host() {
    return this.hostname + (this.port && `:${this.port}`);
  }

  get origin() {
    return PORTS[this.protocol] ? `${this.protocol}//${this.host}` : "null";
  }

  get href() {
    const login = this.username + (this.password && `:${this.password}`);
    return `${this.protocol}${this.#hasHost ? `//${login && `${login}@`}${this.host}` : ""}${this.pathname}${this.search}${this.hash}`;
  }

  toString() {
    return this.href;
  }

  toJSON() {
    return this.href;
  }

  [inspect.custom]() {
    const names = ["href", "origin", "protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "searchParams", "hash"];
    return `URL ${inspect(Object.fromEntries(names.map((name) => [name, this[name]])))}`;
  }
}

export function fileURLToPath(given) {
  const { protocol, pathname } = new URL(given);
  if (protocol !== "file:") throw coded(TypeError, "ERR_INVALID_URL_SCHEME", "The URL must be of scheme file");
  return unescaped(pathname);
}

export const pathToFileURL = (name) => new URL(`file://${escaped(path.resolve(name), /[%?#]/g)}${/.\/$/.test(name) ? "/" : ""}`);

export const url = { URL, URLSearchParams, fileURLToPath, pathToFileURL };

export const querystring = {
  escape: encodeURIComponent,
  unescape: unescaped,
  parse(query, separator, equals) {
    const table = Object.create(null);
    for (const [name, value] of pairsIn(query, separator ?? undefined, equals ?? undefined)) {
      table[name] = name in table ? [table[name], value].flat() : value;
    }
    return table;
  },
  stringify: (table, separator = "&", equals = "=") =>
    Object.entries(table)
      .flatMap(([name, values]) => [values].flat().map((value) => [name, value ?? ""].map(encodeURIComponent).join(equals)))
      .join(separator),
};
