"""`witbox:process/types`, and how the functions of `witbox:process` are defined."""

import errno
from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from typing import Any

from witbox._kernel.process import Process
from witbox._runtime.program import Handler, Imports
from witbox._runtime.values import OCTETS
from witbox._streams.base import Status
from witbox_registry.wit import types as wit

VERSION = "0.1.0"

_ERRORS = [
    "eacces",
    "eagain",
    "ebadf",
    "ebusy",
    "echild",
    "edquot",
    "eexist",
    "efbig",
    "einval",
    "eio",
    "eisdir",
    "eloop",
    "emfile",
    "emlink",
    "enametoolong",
    "enoent",
    "enomem",
    "enospc",
    "enotdir",
    "enotempty",
    "enotsup",
    "eperm",
    "epipe",
    "erofs",
    "espipe",
    "esrch",
    "exdev",
]
_NAMES = {getattr(errno, name.upper()): name for name in _ERRORS}


def record(**fields: wit.Type) -> wit.Record:
    return wit.Record(tuple(wit.Field(name, kind) for name, kind in fields.items()))


BYTES, DESCRIPTOR = OCTETS, wit.U32
ERRNO = wit.Enum(tuple(_ERRORS))
STATUS = record(**dict(zip(Status._fields, [wit.U32, *[wit.U64] * 4, *[wit.S64] * 3], strict=True)))


class Mode(Enum):
    """How a journal treats a function of the host."""

    STEP = auto()
    """It never waits. It is one step, which a replay takes again in the recorded order."""
    STATUS = auto()
    """It gives a `Status`, which a replay reads from the journal."""
    OWN_STEPS = auto()
    """It may wait, so the handler goes through its process's tracer by itself."""


class ProcessInterface(Imports):
    """One of the interfaces of `witbox:process`."""

    def __init__(self, name: str) -> None:
        super().__init__(f"witbox:process/{name}@{VERSION}")

    def fallible(
        self, *parameters: wit.Type, ok: wit.Type | None = None, mode: Mode = Mode.STEP
    ) -> Callable[[Handler], Handler]:
        """Define the function that has the handler's name, and returns its `OSError` as an `errno`."""

        def register(handler: Handler) -> Handler:
            name = handler.__name__.replace("_", "-")
            traced = _traced(name, handler, mode)

            def attempt(process: Process, *arguments: Any) -> dict[str, Any]:
                process.check()
                try:
                    return {"ok": traced(process, *arguments)}
                except OSError as error:
                    return {"err": _NAMES.get(error.errno, "eio")}
                except OverflowError:
                    return {"err": "einval"}

            self.define(name, *parameters, result=wit.Result(ok, ERRNO))(attempt)
            return handler

        return register


def _traced(name: str, handler: Callable[..., Any], mode: Mode) -> Callable[..., Any]:
    def step(process: Process, *arguments: Any) -> Any:
        return process.tracer.host_call(name, arguments, partial(handler, process, *arguments))

    def status(process: Process, *arguments: Any) -> dict[str, Any]:
        return process.tracer.observe_status(name, arguments, partial(handler, process, *arguments))._asdict()

    return {Mode.STEP: step, Mode.STATUS: status, Mode.OWN_STEPS: handler}[mode]
