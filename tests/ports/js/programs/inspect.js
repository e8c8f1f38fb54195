const util = require("util");
class Point { x = 1; get y() { return 2; } }
class Failure extends Error {}
const loop = { name: "loop", list: [] };
loop.list.push(loop);
const values = [
  [1, "two", null, undefined, -0, 3n, Symbol("s"), [[[[1]]]]], [, 1, , , 2], Object.assign([1], { extra: true }),
  { "a-b": 1, $c: "it's", d: 'say "x"', e: "both ' \"", f: "line\nbreak", [Symbol("k")]: 1, get g() {}, set h(_) {} },
  new Point(), Point, class extends Point {}, function named() {}, async () => {}, Object.assign(() => {}, { a: 1 }),
  new Map([[{ k: 1 }, new Set([1, 2])]]), new Set(), new WeakMap(), Object.create(null), Object.assign(Object.create(null), { a: 1 }),
  new Date(0), /x/gi, new Number(1), new String("s"), Promise.resolve(4), new Promise(() => {}), (function* () {})(),
  new Uint8Array([1, 2]), new Float64Array(0), new ArrayBuffer(2), Buffer.from("héllo"), Buffer.alloc(60), loop, new Proxy({ a: 1 }, {}),
  Array.from({ length: 120 }, (_, n) => n * n), Array.from({ length: 30 }, (_, n) => "w".repeat(n % 7)), "abcdefghijklmnopqrstuvwxyz".split(""),
  Array.from({ length: 8 }, (_, n) => ({ id: n, name: `item ${n}` })), { a: { b: { c: { d: 1 } } }, list: [{ deep: [{ x: 1 }] }] },
  { text: "long ".repeat(20), more: "x\n".repeat(50) }, { a: "x".repeat(30), b: "y".repeat(20), c: 12345 }, [1.5, 22.25, 333, 4, 5, 6, 7],
  { [util.inspect.custom]: () => "custom" }, new URL("https://u:p@example.com:8080/a/../b c?q=1&r=é#h"), Math, [[1, 2], [3, 4]],
];
for (const value of values) console.log(value);
console.log("%s %d %i %f %j %O %% %s", "a", "4", 4.5, "1.5", { a: 1 }, [1], new Point(), "extra", [2]);
console.log(util.inspect({ a: { b: { c: { d: 1 } } } }, { depth: null }), util.inspect({ b: 1, a: [1] }, { compact: false, sorted: true }));
console.log(util.inspect(Object.assign(new Failure("no"), { code: 1 })).replace(/\n +at .*?( \{)?$/gm, "$1"));
console.log((1234567.891).toLocaleString(), (5).toLocaleString("en-US", { minimumFractionDigits: 2 }));
