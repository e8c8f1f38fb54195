// `node:readline`, for input that is not a terminal.

import { StringDecoder } from "./buffer.js";
import { EventEmitter, on } from "./events.js";

class Interface extends EventEmitter {
  #answer = null;
  #prompt;

  constructor({ input, output, prompt = "> " }) {
    super();
    Object.assign(this, { input, output, closed: false });
    this.#prompt = prompt;
    const decoder = new StringDecoder();
    let rest = "";
    input.on("data", (chunk) => {
      const lines = (rest + decoder.write(chunk)).split(/\r?\n|\r(?!$)/);
      rest = lines.pop();
      for (const line of lines) this.#deliver(line);
    });
    input.on("end", () => {
      if ((rest += decoder.end())) this.#deliver(rest.replace(/\r$/, ""));
      this.close();
    });
    input.on("error", (error) => this.emit("error", error));
  }

  #deliver(line) {
    const answer = this.#answer;
    this.#answer = null;
    if (answer) answer(line);
    else this.emit("line", line);
  }

  /** Without a callback, as in `node:readline/promises`, it returns a promise. */
  question(query, ...rest) {
    this.output?.write(query);
    if (typeof rest.at(-1) !== "function") return new Promise((resolve) => (this.#answer = resolve));
    this.#answer = rest.at(-1);
  }

  setPrompt(prompt) {
    this.#prompt = prompt;
  }

  prompt() {
    this.output?.write(this.#prompt);
  }

  pause() {
    return this.input.pause(), this;
  }

  resume() {
    return this.input.resume(), this;
  }

  close() {
    if (this.closed) return;
    this.closed = true;
    this.input.pause();
    this.emit("close");
  }

  [Symbol.asyncIterator]() {
    const events = on(this, "line", { close: ["close"] });
    return (async function* () {
      for await (const [line] of events) yield line;
    })();
  }
}

export const createInterface = (input, output) => new Interface(input.input ? input : { input, output });
export const readline = { createInterface, Interface };
readline.promises = readline;
