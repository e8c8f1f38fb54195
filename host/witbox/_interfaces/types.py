"""`witbox:process/types`."""

import errno
from collections.abc import Callable
from typing import Any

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


class ProcessInterface(Imports):
    def __init__(self, name: str) -> None:
        super().__init__(f"witbox:process/{name}@{VERSION}")

    def fallible(self, *parameters: wit.Type, ok: wit.Type | None = None) -> Callable[[Handler], Handler]:
        """Define the function that has the handler's name, and returns its `OSError` as an `errno`."""

        def register(handler: Handler) -> Handler:
            def attempt(process: Any, *arguments: Any) -> dict[str, Any]:
                process.check()
                try:
                    if process.track:
                        from witbox._journal.host_calls import host_call

                        return {"ok": host_call(process, name, handler, arguments)}
                    return {"ok": handler(process, *arguments)}
                except OSError as error:
                    return {"err": _NAMES.get(error.errno, "eio")}
                except OverflowError:
                    return {"err": "einval"}

            name = handler.__name__.replace("_", "-")
            self.define(name, *parameters, result=wit.Result(ok, ERRNO))(attempt)
            return handler

        return register
