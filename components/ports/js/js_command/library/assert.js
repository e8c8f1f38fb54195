// `node:assert`.

import { isDeepEqual } from "./equality.js";
import { inspect } from "./inspect.js";
import { wrongType } from "./native.js";

const MAX_COMPARED_LINES = 2000;
const SHORT_PAIR = 12;

class AssertionError extends Error {
  constructor({ message, actual, expected, operator, generatedMessage = false }) {
    super(message);
    Object.assign(this, { generatedMessage, code: "ERR_ASSERTION", actual, expected, operator });
  }
}

Object.defineProperty(AssertionError.prototype, "name", { value: "AssertionError", writable: true, configurable: true });

function fail(message, explain, details) {
  if (message instanceof Error) throw message;
  throw new AssertionError({ ...details, message: message ?? explain(), generatedMessage: message === undefined });
}

const show = (value) => inspect(value, { compact: false, depth: 1000, maxArrayLength: Infinity, sorted: true, breakLength: Infinity });

/** The lines of both, with + before those only in `actual`, and - before those only in `expected`. */
function difference(actual, expected) {
  const [ours, theirs] = [actual, expected].map((text) => text.split("\n").slice(0, MAX_COMPARED_LINES));
  const common = Array.from({ length: ours.length + 1 }, () => new Uint16Array(theirs.length + 1));
  for (let a = ours.length - 1; a >= 0; a--) {
    for (let b = theirs.length - 1; b >= 0; b--) {
      common[a][b] = ours[a] === theirs[b] ? common[a + 1][b + 1] + 1 : Math.max(common[a + 1][b], common[a][b + 1]);
    }
  }
  const lines = [];
  for (let a = 0, b = 0; a < ours.length || b < theirs.length; ) {
    if (ours[a] === theirs[b]) lines.push(`  ${(b++, ours[a++])}`);
    else if (b === theirs.length || (a < ours.length && common[a + 1][b] >= common[a][b + 1])) lines.push(`+ ${ours[a++]}`);
    else lines.push(`- ${theirs[b++]}`);
  }
  return lines.join("\n");
}

const unequal = (how) => (actual, expected) => {
  const heading = `Expected values to be ${how}:\n`;
  if (actual === expected) return `Values have same structure but are not reference-equal:\n\n${actual}\n`;
  if (actual.length + expected.length <= SHORT_PAIR && !/[[{]/.test(actual + expected)) return `${heading}\n${actual} !== ${expected}\n`;
  return `${heading}+ actual - expected\n\n${difference(actual, expected)}`;
};

const looselyEqual = (a, b) => a == b || Object.is(a, b);
const not = (test) => (a, b) => !test(a, b);
const looselyDeepEqual = (a, b) => isDeepEqual(a, b, false);
const COMPARISONS = {
  equal: [looselyEqual, (a, b) => `${a} == ${b}`, "=="],
  notEqual: [not(looselyEqual), (a, b) => `${a} != ${b}`, "!="],
  strictEqual: [Object.is, unequal("strictly equal")],
  notStrictEqual: [not(Object.is), (a) => `Expected "actual" to be strictly unequal to: ${a}`],
  deepEqual: [looselyDeepEqual, (a, b) => `Expected values to be loosely deep-equal:\n\n${a}\n\nshould loosely deep-equal\n\n${b}`],
  notDeepEqual: [not(looselyDeepEqual), (a) => `Expected "actual" not to be loosely deep-equal to:\n\n${a}`],
  deepStrictEqual: [(a, b) => isDeepEqual(a, b), unequal("strictly deep-equal")],
  notDeepStrictEqual: [not(isDeepEqual), (a) => `Expected "actual" not to be strictly deep-equal to:\n\n${a}\n`],
  match: [(a, b) => typeof a === "string" && b.test(a), (a, b) => `The input did not match the regular expression ${b}. Input:\n\n${a}\n`],
  doesNotMatch: [(a, b) => typeof a === "string" && !b.test(a), (a, b) => `The input was expected to not match the regular expression ${b}. Input:\n\n${a}\n`],
};

export function assert(actual, message) {
  if (!actual) fail(message, () => `The expression evaluated to a falsy value: ${show(actual)}`, { actual, expected: true, operator: "==" });
}

for (const [name, [holds, explain, operator = name]] of Object.entries(COMPARISONS)) {
  assert[name] = (actual, expected, message) => {
    if (!holds(actual, expected)) fail(message, () => explain(show(actual), show(expected)), { actual, expected, operator });
  };
}

/** Whether a thrown value is what a class, a pattern, a function or an object of properties describes. */
function fits(error, expected) {
  if (expected instanceof RegExp) return expected.test(String(error));
  if (typeof expected === "function") {
    if (expected.prototype && error instanceof expected) return true;
    return expected !== Error && !Error.isPrototypeOf(expected) && expected(error) === true;
  }
  const keys = [...Object.keys(expected), ...(expected instanceof Error ? ["name", "message"] : [])];
  const isMatch = (wanted, found) => (wanted instanceof RegExp && typeof found === "string" ? wanted.test(found) : isDeepEqual(found, wanted));
  return keys.every((key) => isMatch(expected[key], error?.[key]));
}

function judge(operator, noun, outcome, expected, message) {
  if (typeof expected === "string") [expected, message] = [undefined, expected];
  const details = { actual: outcome?.error, expected, operator };
  if (operator.startsWith("doesNot")) {
    if (outcome && expected && !fits(outcome.error, expected)) throw outcome.error;
    if (outcome) fail(undefined, () => `Got unwanted ${noun}${message ? `: ${message}` : "."}\nActual message: "${outcome.error?.message}"`, details);
  } else if (!outcome) {
    fail(undefined, () => `Missing expected ${noun}${expected?.name ? ` (${expected.name})` : ""}${message ? `: ${message}` : "."}`, details);
  } else if (expected && !fits(outcome.error, expected)) {
    fail(message, () => `The ${noun} was expected to match ${show(expected)}. Received:\n\n${outcome.error}\n`, details);
  }
}

function outcomeOf(work) {
  if (typeof work !== "function") wrongType("fn", "of type function");
  try {
    work();
  } catch (error) {
    return { error };
  }
}

async function settled(work) {
  const promise = typeof work === "function" ? work() : work;
  if (typeof promise?.then !== "function") wrongType("promiseFn", "a Promise or a function that returns one");
  return promise.then(() => undefined, (error) => ({ error }));
}

Object.assign(assert, {
  AssertionError,
  ok: assert,
  fail: (message) => fail(message, () => "Failed", { operator: "fail" }),
  ifError(actual) {
    if (actual != null) fail(undefined, () => `ifError got unwanted exception: ${actual.message ?? show(actual)}`, { actual, operator: "ifError" });
  },
  throws: (work, ...rest) => judge("throws", "exception", outcomeOf(work), ...rest),
  doesNotThrow: (work, ...rest) => judge("doesNotThrow", "exception", outcomeOf(work), ...rest),
  rejects: async (work, ...rest) => judge("rejects", "rejection", await settled(work), ...rest),
  doesNotReject: async (work, ...rest) => judge("doesNotReject", "rejection", await settled(work), ...rest),
});

assert.strict = Object.assign((...values) => assert(...values), assert, {
  equal: assert.strictEqual,
  notEqual: assert.notStrictEqual,
  deepEqual: assert.deepStrictEqual,
  notDeepEqual: assert.notDeepStrictEqual,
});
assert.strict.strict = assert.strict;
