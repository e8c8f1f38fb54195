"""`js` and `node`: QuickJS, with Node's commonest modules written in `library` on the calls in `calls`.

The library is loaded at import, and so is already in memory when the command starts.
"""

import os

import _quickjs

import witbox_guest
from js_command.calls import dispatch

_LOAD = """
native.hooks = {
  resolve: (specifier) => specifier.replace("./", "node:internal/"),
  load: (name) => native.call("library", name.slice("node:internal/".length)),
  describe() {},
  rejected() {},
};
{
  const { promiseResult, promiseState, runJobs } = native;
  const loading = import("./main.js");
  runJobs();
  if (promiseState(loading) !== 1) throw `${promiseResult(loading)}\\n${promiseResult(loading).stack}`;
}
"""

_quickjs.start(dispatch)
_quickjs.evaluate(_LOAD, "node:internal/load")


@witbox_guest.command
def main(argv: list[str]) -> int:
    _quickjs.seed(int.from_bytes(os.urandom(8)))
    _quickjs.evaluate("globalThis[Symbol.for('main')]()", "node:internal/start")
    raise AssertionError("the library ends by calling `exit`")
