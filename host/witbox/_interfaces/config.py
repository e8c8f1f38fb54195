"""`wasi:config`: a package's own settings."""

from functools import partial
from typing import Any

from witbox._interfaces.drafts import Draft
from witbox._kernel.process import Process
from witbox_registry.wit import types as wit

STORE = Draft()
INTERFACES = {"store": STORE, "runtime": STORE}
"""`runtime` is its first name."""

_ERROR = wit.Variant((("upstream", wit.STRING), ("io", wit.STRING)))


@STORE.define("get", wit.STRING, result=wit.Result(wit.Option(wit.STRING), _ERROR))
def get(process: Process, key: str) -> dict[str, Any]:
    return {"ok": _settings(process).get(key)}


@STORE.define("get-all", result=wit.Result(wit.List(wit.Tuple((wit.STRING, wit.STRING))), _ERROR))
def get_all(process: Process) -> dict[str, Any]:
    return {"ok": sorted(_settings(process).items())}


def _settings(process: Process) -> dict[str, str]:
    """A journal keeps them, so that a run which is resumed with other settings still catches up."""
    assert process.package is not None
    read = partial(process.resources.setup.settings_of, process.package)
    return process.tracer.observe("read its settings", read)
