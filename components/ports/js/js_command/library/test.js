// `node:test`: defining tests, and running them one at a time. `reporters.js` prints the results.

import { assert } from "./assert.js";
import { timerFunctions } from "./loop.js";
import { MockTracker } from "./mock.js";
import { isObject } from "./native.js";
import { performance, process } from "./process.js";

/** Set by the command line. `report` is given each top-level result, and `finish` is called after the last. */
export const harness = { namePatterns: [], only: false, report: null, finish: null };

class Test {
  children = [];
  notes = [];
  hooks = { before: [], after: [], beforeEach: [], afterEach: [] };
  mock = new MockTracker();
  #queue = Promise.resolve();
  #interrupt = null;

  constructor(parent, isSuite, ...values) {
    this.body = typeof values.at(-1) === "function" ? values.pop() : null;
    const { skip, todo, only, timeout } = values.find(isObject) ?? {};
    const name = typeof values[0] === "string" ? values[0] : this.body?.name || "<anonymous>";
    Object.assign(this, { parent, isSuite, name, skip, todo, only, timeout });
  }

  get lineage() {
    return this.parent ? [...this.parent.lineage, this] : [this];
  }

  get failed() {
    return "error" in this && !this.todo;
  }

  /** A suite's children wait until it runs. Any other test's start at once, each after the one before. */
  add(child) {
    this.children.push(child);
    if (this.isSuite && this.parent) return Promise.resolve();
    return (this.#queue = this.#queue.then(() => this.#runChild(child)));
  }

  async #runChild(child) {
    await this.#attempt(() => this.#runHooks(this.hooks.before.splice(0)));
    await child.run();
    if (!this.parent) harness.report(child.result());
  }

  async run() {
    const started = performance.now();
    this.skip ||= this.#whyLeftOut();
    const around = this.isSuite ? [] : this.parent.lineage.map((test) => test.hooks);
    if (!this.skip) {
      const outer = running;
      running = this;
      await this.#attempt(async () => {
        await this.#runHooks(around.flatMap((hooks) => hooks.beforeEach));
        await (this.isSuite ? this.#runSuite() : this.#invoke(this.body));
      });
      await this.#attempt(() => this.#queue);
      await this.end(around.reverse().flatMap((hooks) => hooks.afterEach));
      running = outer;
    }
    this.duration = performance.now() - started;
  }

  async end(moreHooks = []) {
    await this.#attempt(() => this.#runHooks([...moreHooks, ...this.hooks.after.splice(0)]));
    this.mock.reset();
    const failures = this.children.filter((child) => child.failed).length;
    if (failures && this.parent && !("error" in this)) this.error = `${failures} subtest${failures > 1 ? "s" : ""} failed`;
  }

  /** Fail it from outside, as for an uncaught error. False if it isn't waiting for anything. */
  interrupt(error) {
    this.#interrupt?.(error);
    return Boolean(this.#interrupt);
  }

  result() {
    const { name, isSuite, skip, todo, duration = 0, notes, failed } = this;
    const error = "error" in this ? describeError(this.error) : null;
    return { name, isSuite, skip, todo, duration, notes, failed, error, children: skip ? [] : this.children.map((child) => child.result()) };
  }

  #whyLeftOut() {
    const isChosen = (choose) => this.lineage.slice(1).some(choose) || this.#descendants().some(choose);
    if (harness.only && !isChosen((test) => test.only)) return "'only' option not set";
    const isNamed = (test) => harness.namePatterns.some((pattern) => pattern.test(test.name));
    return harness.namePatterns.length && !isChosen(isNamed) ? "test name does not match pattern" : false;
  }

  #descendants() {
    return this.children.flatMap((child) => [child, ...child.#descendants()]);
  }

  async #runSuite() {
    await this.definition;
    await this.#runHooks(this.hooks.before.splice(0));
    for (const child of this.children) await child.run();
  }

  async #runHooks(hooks) {
    for (const hook of hooks) await this.#invoke(hook);
  }

  #invoke(work) {
    let timer;
    const outcome = new Promise((resolve, reject) => {
      this.#interrupt = reject;
      if (this.timeout < Infinity) timer = timerFunctions.setTimeout(reject, this.timeout, `test timed out after ${this.timeout}ms`);
      if (work?.length > 1) work(this.context, (error) => (error ? reject(error) : resolve()));
      else Promise.resolve(work?.(this.context)).then(resolve, reject);
    });
    return outcome.finally(() => {
      this.#interrupt = null;
      timerFunctions.clearTimeout(timer);
    });
  }

  async #attempt(work) {
    try {
      await work();
    } catch (error) {
      if (!("error" in this)) this.error = error;
    }
  }

  get context() {
    const hooks = Object.entries(this.hooks).map(([name, list]) => [name, (hook) => void list.push(hook)]);
    return {
      ...Object.fromEntries(hooks),
      name: this.name,
      mock: this.mock,
      assert,
      test: (...values) => this.add(new Test(this, false, ...values)),
      diagnostic: (note) => void this.notes.push(String(note)),
      skip: (reason = true) => void (this.skip = reason),
      todo: (reason = true) => void (this.todo = reason),
    };
  }
}

function describeError(error) {
  if (!(error instanceof Error)) return { message: String(error), frames: [] };
  const frames = String(error.stack).match(/(?<=^ {4}at )(?!.*(node:internal\/|\(native\))).*/gm) ?? [];
  return { name: error.name, code: error.code, message: error.message, frames };
}

const root = new Test(null, true, "<root>");
let defining = null;
let running = root;
let isStarted = false;

/** From the first test on, an uncaught error fails a test and doesn't end the script. */
function start() {
  isStarted = true;
  const failRunning = (error) => {
    if (running.interrupt(error)) return;
    root.add(new Test(root, false, "an error outside any test", () => Promise.reject(error)));
  };
  process.on("uncaughtException", failRunning).on("unhandledRejection", failRunning);
  let isEnding = false;
  process.on("beforeExit", () => {
    if (running.interrupt("Promise resolution is still pending but the event loop has already resolved")) {
      timerFunctions.setImmediate(() => {}); // So that the loop goes on, and this is called again.
    } else if (!isEnding) {
      isEnding = true;
      root.end().then(() => {
        if ("error" in root) harness.report({ ...root.result(), name: "a top-level hook", isSuite: false, children: [] });
        if (root.failed || root.children.some((child) => child.failed)) process.exitCode = 1;
        harness.finish();
      });
    }
  });
}

function definer(isSuite) {
  const define = (overrides, ...values) => {
    if (!isStarted) start();
    const parent = defining ?? running;
    const made = Object.assign(new Test(parent, isSuite, ...values), overrides);
    if (isSuite && !made.skip) {
      const outer = defining;
      defining = made;
      made.definition = Promise.try(() => made.body?.(made.context));
      made.definition.catch(() => {}); // The suite reports it when it runs.
      defining = outer;
    }
    return parent.add(made);
  };
  const variants = ["skip", "todo", "only"].map((name) => [name, define.bind(null, { [name]: true })]);
  return Object.assign(define.bind(null, {}), Object.fromEntries(variants));
}

export const test = definer(false);
Object.assign(test, { test, it: test, describe: definer(true), suite: definer(true), mock: new MockTracker() });
for (const name of Object.keys(root.hooks)) test[name] = (hook) => void (defining ?? running).hooks[name].push(hook);
