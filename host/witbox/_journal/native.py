"""WASI's own functions, for those that shadow them. It works as `_runtime.helper` does."""

from functools import cache
from pathlib import Path
from typing import Any

from witbox._runtime.code import from_text
from witbox._runtime.context import ResourceHandle
from witbox._runtime.engine import Engine
from witbox._runtime.helper import POLLABLE
from witbox._runtime.program import Program
from witbox._runtime.store import Export, Store
from witbox_registry.wit import types as wit

TIMER = wit.Handle(POLLABLE.resource, owned=True)
INPUT = wit.Handle(wit.Resource("wasi:io/streams", "input-stream"), owned=False)
_ERROR = wit.Handle(wit.Resource("wasi:io/error", "error"), owned=True)
READ_RESULT = wit.Result(wit.BYTES, wit.Variant((("last-operation-failed", _ERROR), ("closed", None))))

_MAX_READ = 256 << 10
_AFTER = Export(None, "after", wit.U64, result=TIMER)
_READ = Export(None, "read", INPUT, wit.U64, wit.BOOL, result=READ_RESULT)


def timer(store: Store, duration: int) -> ResourceHandle:
    made: ResourceHandle = store.instance(_program(store.engine)).call(_AFTER, duration)
    return made


def read(store: Store, stream: ResourceHandle, limit: int, blocking: bool) -> dict[str, Any]:
    instance = store.instance(_program(store.engine))
    result: dict[str, Any] = instance.call(_READ, stream, min(limit, _MAX_READ), blocking)
    return result


@cache
def _program(engine: Engine) -> Program:
    return Program(from_text(engine, Path(__file__).with_suffix(".wat").read_text()))
