const assert = require("node:assert/strict");
const { after, afterEach, before, beforeEach, describe, it, mock, test } = require("node:test");
const events = [];
describe("maths", () => {
  before(() => events.push("before"));
  beforeEach(() => events.push("each"));
  afterEach(() => events.push("done"));
  after(() => events.push("after"));
  it("adds", () => assert.equal(1 + 1, 2));
  it.skip("is skipped", () => assert.fail());
  describe("inner", () => it("fails", async () => assert.deepEqual([1], [2])));
});
test("hooks ran in order", () => assert.deepEqual(events, ["before", "each", "done", "each", "done", "after"]));
test("subtests", async (t) => {
  await t.test("with a callback", (_, done) => setTimeout(done, 1));
  await t.test("to do", { todo: true }, () => assert.fail());
});
test("mocks", (t) => {
  const twice = mock.fn((n) => n * 2);
  t.mock.method(Math, "random", () => 4);
  assert.deepEqual([twice(Math.random()), twice.mock.callCount(), twice.mock.calls[0].arguments], [8, 1, [4]]);
});
test("mocks are undone", () => assert.notEqual(Math.random(), 4));
test("throws later", (_, done) => setTimeout(() => null.x));
