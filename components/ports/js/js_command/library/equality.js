// Comparing and copying values by their structure.

import { isObject, native } from "./native.js";

const BOXED = ["Number", "String", "Boolean", "BigInt", "Symbol", "Date"];
const isEnumerable = (object, key) => Object.prototype.propertyIsEnumerable.call(object, key);
const kindOf = (value) => (Array.isArray(value) ? "Array" : Object.prototype.toString.call(value).slice(8, -1));

export function isDeepEqual(first, second, strict = true, open = []) {
  if (!isObject(first) || !isObject(second)) {
    return Object.is(first, second) || (!strict && !isObject(first) && !isObject(second) && first == second);
  }
  if (first === second || open.some(([a, b]) => a === first && b === second)) return true;
  if (kindOf(first) !== kindOf(second) || (strict && Object.getPrototypeOf(first) !== Object.getPrototypeOf(second))) return false;
  const equal = (a, b) => isDeepEqual(a, b, strict, [...open, [first, second]]);
  const [keys, others] = [first, second].map((object) => (strict ? Reflect.ownKeys(object).filter((key) => isEnumerable(object, key)) : Object.keys(object)));
  return (
    keys.length === others.length &&
    haveSameContent(first, second, equal) &&
    keys.every((key) => isEnumerable(second, key) && equal(first[key], second[key]))
  );
}

/** What an object holds besides its own properties. */
function haveSameContent(first, second, equal) {
  const kind = kindOf(first);
  if (kind === "Array") return first.length === second.length;
  if (kind === "RegExp" || kind === "URL") return String(first) === String(second);
  if (kind === "ArrayBuffer") return equal(new Uint8Array(first), new Uint8Array(second));
  if (BOXED.includes(kind)) return Object.is(first.valueOf(), second.valueOf());
  if (first instanceof Error) return first.message === second.message && first.name === second.name;
  if (kind !== "Set" && kind !== "Map") return true;
  const unmatched = [...second];
  const match = (entry) => {
    const place = unmatched.findIndex((other) => equal(entry, other));
    return place >= 0 && unmatched.splice(place, 1);
  };
  return first.size === second.size && [...first].every(match);
}

export function structuredClone(original) {
  const copies = new Map();
  const clone = (value) => {
    const kind = native.className(value);
    if (["function", "symbol"].includes(typeof value) || ["Promise", "WeakMap", "WeakSet", "Proxy"].includes(kind)) {
      throw new DOMException(`${String(value)} could not be cloned.`, "DataCloneError");
    }
    if (!isObject(value)) return value;
    if (copies.has(value)) return copies.get(value);
    if (kind === "ArrayBuffer") return value.slice();
    if (kind === "Date" || kind === "RegExp" || ArrayBuffer.isView(value)) return new globalThis[kind](value);
    if (kind === "Error") return new (globalThis[value.name]?.prototype instanceof Error ? globalThis[value.name] : Error)(value.message);
    if (BOXED.includes(kind)) return Object(value.valueOf());
    const copy = kind === "Array" ? Array(value.length) : kind === "Map" || kind === "Set" ? new globalThis[kind]() : {};
    copies.set(value, copy);
    if (kind === "Map") value.forEach((item, key) => copy.set(clone(key), clone(item)));
    else if (kind === "Set") value.forEach((item) => copy.add(clone(item)));
    else for (const [key, item] of Object.entries(value)) copy[key] = clone(item);
    return copy;
  };
  return clone(original);
}
