"""`witbox:process/commands`: starting, awaiting and signalling processes."""

import errno
from functools import partial
from typing import Any

from witbox._interfaces.types import BYTES, DESCRIPTOR, Mode, ProcessInterface, record
from witbox._kernel import spawning
from witbox._kernel.process import MAX_DESCRIPTORS, Invocation, Process
from witbox._streams.base import Stream, failure
from witbox_registry.wit import types as wit

COMMANDS = ProcessInterface("commands")

MAX_INVOCATION = 32 << 20
"""Bytes of arguments and environment."""

_PID = wit.U32
_INVOCATION = record(arguments=wit.List(BYTES), environment=wit.List(BYTES), directory=BYTES)
_PROCESS_STATUS = record(id=_PID, parent=_PID, arguments=wit.List(BYTES), seconds=wit.F64)
_REQUEST = (wit.Option(wit.STRING), _INVOCATION, wit.List(wit.Tuple((DESCRIPTOR, DESCRIPTOR))))


@COMMANDS.define("current", result=wit.Tuple((_PID, _INVOCATION)))
def current(process: Process) -> tuple[int, dict[str, Any]]:
    return process.pid, process.invocation._asdict()


@COMMANDS.define("installed", result=wit.List(wit.STRING))
def installed(process: Process) -> list[str]:
    return sorted(process.resources.setup.catalog.names)


@COMMANDS.fallible(*_REQUEST, ok=_PID, mode=Mode.OWN_STEPS)
def spawn(process: Process, command: str | None, start: dict[str, Any], pairs: list[list[int]]) -> int:
    return spawning.spawn(process, command, _invocation(start), _inherited(process, pairs))


@COMMANDS.fallible(*_REQUEST, ok=wit.U8, mode=Mode.OWN_STEPS)
def run(process: Process, command: str | None, start: dict[str, Any], pairs: list[list[int]]) -> int:
    return spawning.run(process, command, _invocation(start), _inherited(process, pairs))


@COMMANDS.fallible(
    wit.List(_PID), wit.Option(wit.F64), ok=wit.Option(wit.Tuple((_PID, wit.U8))), mode=Mode.OWN_STEPS
)
def wait(process: Process, children: list[int], seconds: float | None) -> tuple[int, int] | None:
    collect, has_news = (
        partial(spawning.wait, process, children),
        partial(spawning.has_news, process, children),
    )
    return process.tracer.wait("wait for a child", seconds, collect, has_news)


@COMMANDS.fallible(_PID, wit.U8)
def kill(process: Process, child: int, signal: int) -> None:
    spawning.kill(process, child, signal)


@COMMANDS.define("processes", result=wit.List(_PROCESS_STATUS))
def processes(process: Process) -> list[dict[str, Any]]:
    def look() -> list[dict[str, Any]]:
        running = spawning.reachable(process)
        parents = {child: parent.pid for parent in running for child in tuple(parent.children)}
        return [
            {
                "id": one.pid,
                "parent": parents.get(one.pid, 0),
                "arguments": one.invocation.arguments,
                "seconds": one.seconds,
            }
            for one in running
        ]

    return process.tracer.observe("list processes", look)


@COMMANDS.define("catch", wit.List(wit.U8), result=wit.List(wit.U8))
def catch(process: Process, signals: bytes) -> bytes:
    def swap() -> bytes:
        process.catches = frozenset(signals) - {9}
        return bytes(process.caught.pop(0) for _ in range(len(process.caught)))

    return process.tracer.step("catch signals", swap)


def _invocation(start: dict[str, Any]) -> Invocation:
    invocation = Invocation(**start)
    size = sum(map(len, invocation.arguments)) + sum(map(len, invocation.environment))
    if not invocation.arguments or not invocation.directory.startswith(b"/") or size > MAX_INVOCATION:
        raise failure(errno.EINVAL)
    return invocation


def _inherited(process: Process, pairs: list[list[int]]) -> dict[int, Stream]:
    if any(theirs >= MAX_DESCRIPTORS for theirs, _ in pairs):
        raise failure(errno.EBADF)
    # As after `exec`, what the parent has closed is closed in the child.
    return {theirs: process.descriptors[ours] for theirs, ours in pairs if ours in process.descriptors}
