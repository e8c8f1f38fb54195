"""The few WASI functions that the host takes over."""

from typing import Any, NoReturn

from witbox._kernel.guest import Exit
from witbox._kernel.process import Process
from witbox._runtime import helper
from witbox._runtime.capi import WasmError
from witbox._runtime.context import ResourceHandle
from witbox._runtime.program import WASI, Imports
from witbox_registry.wit import types as wit

EXIT = Imports(f"wasi:cli/exit@{WASI}")
POLL = Imports(f"wasi:io/poll@{WASI}")
TAKEN_OVER = (EXIT, POLL)

_MAX_POLLABLES = 4096


@EXIT.define("exit-with-code", wit.U8)
def exit_with_code(process: Process, status: int) -> NoReturn:
    """WASI's own would poison the store before unread input could be counted."""
    if process.guest:
        process.guest.before_exit()
    raise Exit(status)


@EXIT.define("exit", wit.Result(None, None))
def exit_(process: Process, outcome: dict[str, Any]) -> NoReturn:
    exit_with_code(process, 0 if "ok" in outcome else 1)


@POLL.define("poll", wit.List(helper.POLLABLE), result=wit.List(wit.U32))
def poll(process: Process, pollables: list[ResourceHandle]) -> list[int]:
    """WASI's own can't be woken, so a sleeping guest would outlast its time-out."""
    if not 0 < len(pollables) <= _MAX_POLLABLES:
        raise WasmError(f"it must poll from 1 to {_MAX_POLLABLES} things, not {len(pollables)}")
    assert process.guest is not None
    return helper.poll(process.guest.store, pollables)


@POLL.define("[method]pollable.block", helper.POLLABLE)
def block(process: Process, pollable: ResourceHandle) -> None:
    poll(process, [pollable])
