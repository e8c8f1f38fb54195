const assert = require("assert");
const attempt = (work, shown = true) => { try { work(); console.log("ok"); } catch (error) { console.log(error.name, error.code, shown && error.message); } };
const pairs = [[1, "1"], [NaN, NaN], [[1], [1, 2]], [{ a: [1] }, { a: [1] }], [new Set([{}, 1]), new Set([1, {}])], [new Map([[1, 2]]), new Map([[1, 3]])], [new Date(1), new Date(2)], [{}, Object.create(null)], [[], {}], [/a/, /a/g], [new Error("a"), new Error("b")], [{ a: undefined }, {}], [0, -0]];
for (const name of ["equal", "strictEqual", "deepEqual", "deepStrictEqual", "notDeepStrictEqual"]) {
  console.log(name, pairs.map(([a, b]) => { try { return assert[name](a, b) ?? 1; } catch { return 0; } }).join(""));
}
attempt(() => assert.strictEqual(2, 3));
attempt(() => assert.strictEqual("a longer text", "another text"), false);
attempt(() => assert.deepStrictEqual({ a: 1, b: [2] }, { a: 1, b: [3] }));
attempt(() => assert(false, "mine"));
attempt(() => assert.match("a", /b/));
attempt(() => assert.throws(() => {}, TypeError));
for (const expected of [TypeError, RangeError, /bad/, /good/, { message: /^b/, name: "TypeError" }, { message: "x" }, (error) => error.message === "bad"]) {
  attempt(() => assert.throws(() => { throw new TypeError("bad"); }, expected), false);
}
assert.rejects(Promise.resolve()).catch((error) => console.log(error.message));
assert.rejects(async () => null.x, TypeError).then(() => console.log("rejected"));
