// The `mock` of `node:test`: functions and methods that record their calls.

export class MockTracker {
  #restorers = [];

  fn(original = () => {}, implementation = original) {
    const once = new Map();
    const mock = {
      calls: [],
      callCount: () => mock.calls.length,
      resetCalls: () => void (mock.calls = []),
      mockImplementation: (next) => void (implementation = next),
      mockImplementationOnce: (next, call = mock.calls.length) => void once.set(call, next),
      restore: () => void (implementation = original),
    };
    function mocked(...values) {
      const chosen = once.get(mock.calls.length) ?? implementation;
      const call = { arguments: values, error: undefined, result: undefined, target: new.target, this: this };
      try {
        return (call.result = new.target ? Reflect.construct(chosen, values) : chosen.apply(this, values));
      } catch (error) {
        throw (call.error = error);
      } finally {
        mock.calls.push(call);
      }
    }
    this.#restorers.push(() => mock.restore());
    return Object.assign(mocked, { mock });
  }

  method(object, name, implementation) {
    const original = object[name];
    if (typeof original !== "function") throw new TypeError(`The argument 'methodName' must be a method. Received ${original}`);
    const mocked = this.fn(original, implementation);
    mocked.mock.restore = () => void (object[name] = original);
    return (object[name] = mocked);
  }

  restoreAll() {
    for (const restore of this.#restorers.toReversed()) restore();
  }

  reset() {
    this.restoreAll();
    this.#restorers = [];
  }
}
