"""WASI's clocks and randomness, taken over.

An instance may outlast its recording, and then gets the real ones.
"""

import os
import time
from functools import partial
from typing import Any

from witbox._interfaces import wasi
from witbox._interfaces.types import record
from witbox._journal import native
from witbox._journal.native import TIMER
from witbox._journal.tracer import StepTracer
from witbox._kernel.process import Process
from witbox._runtime.capi import WasmError
from witbox._runtime.context import ResourceHandle
from witbox._runtime.helper import POLLABLE
from witbox._runtime.program import WASI, Imports
from witbox_registry.wit import types as wit

MAX_RANDOM_BYTES = 16 << 20

_WALL, _STEADY, _POLL, _RANDOM, _INSECURE, _SEED = _ALWAYS = tuple(
    Imports(f"wasi:{name}@{WASI}")
    for name in (
        *("clocks/wall-clock", "clocks/monotonic-clock", "io/poll"),
        *("random/random", "random/insecure", "random/insecure-seed"),
    )
)
_STREAMS = Imports(f"wasi:io/streams@{WASI}")
_ENDED = -1


def taken_over(world: wit.World, *, recorded: bool) -> tuple[Imports, ...]:
    """Give the WASI functions to take over. Reads are slow that way, so only replies to be recorded do."""
    imported = {name.partition("@")[0] for name in world.imports}
    copies_replies = imported >= {"wasi:http/types", "witbox:process/streams"}
    return (*_ALWAYS, _STREAMS) if recorded and copies_replies else _ALWAYS


def _tracer(process: Process) -> StepTracer | None:
    return process.tracer if isinstance(process.tracer, StepTracer) else None


@_WALL.define("now", result=record(seconds=wit.U64, nanoseconds=wit.U32))
def wall_time(process: Process) -> dict[str, int]:
    tracer = _tracer(process)
    seconds, nanoseconds = divmod(tracer.reading("wall") if tracer else time.time_ns(), 10**9)
    return {"seconds": seconds, "nanoseconds": nanoseconds}


@_STEADY.define("now", result=wit.U64)
def steady_time(process: Process) -> int:
    return tracer.reading("steady") if (tracer := _tracer(process)) else time.monotonic_ns()


@_STEADY.define("subscribe-duration", wit.U64, result=TIMER)
def timer_after(process: Process, duration: int) -> ResourceHandle:
    assert process.guest is not None
    if tracer := _tracer(process):
        tracer.timer = duration, time.monotonic_ns() + duration
    return native.timer(process.guest.store, duration)


@_STEADY.define("subscribe-instant", wit.U64, result=TIMER)
def timer_at(process: Process, instant: int) -> ResourceHandle:
    return timer_after(process, max(0, instant - steady_time(process)))


@_POLL.define("poll", wit.List(POLLABLE), result=wit.List(wit.U32))
def poll(process: Process, pollables: list[ResourceHandle]) -> list[int]:
    """Pollables look alike, so a wait for just one, right after a timer was made, is taken for a sleep."""
    tracer = _tracer(process)
    if tracer is None or tracer.timer is None:
        return wasi.poll(process, pollables)
    (duration, deadline), tracer.timer = tracer.timer, None
    if len(pollables) == 1:
        tracer.scheduler.sleep(tracer.track, lambda: wasi.poll(process, pollables))
        tracer.track.clock.advance(duration)
        return [0]
    ready = wasi.poll(process, pollables)
    if time.monotonic_ns() >= deadline:
        tracer.track.clock.advance(duration)
    return ready


@_POLL.define("[method]pollable.block", POLLABLE)
def block(process: Process, pollable: ResourceHandle) -> None:
    poll(process, [pollable])


@_RANDOM.define("get-random-bytes", wit.U64, result=wit.List(wit.U8))
@_INSECURE.define("get-insecure-random-bytes", wit.U64, result=wit.List(wit.U8))
def random_bytes(process: Process, size: int) -> bytes:
    if size > MAX_RANDOM_BYTES:
        raise WasmError(f"it asked for over {MAX_RANDOM_BYTES >> 20} MiB of random bytes at once")
    return tracer.random(size) if (tracer := _tracer(process)) else os.urandom(size)


@_RANDOM.define("get-random-u64", result=wit.U64)
@_INSECURE.define("get-insecure-random-u64", result=wit.U64)
def random_number(process: Process) -> int:
    return int.from_bytes(random_bytes(process, 8))


@_SEED.define("insecure-seed", result=wit.Tuple((wit.U64, wit.U64)))
def seed(process: Process) -> tuple[int, int]:
    return random_number(process), random_number(process)


def _read(process: Process, stream: ResourceHandle, limit: int, *, blocking: bool) -> dict[str, Any]:
    """A race cuts a reply into pieces, and a guest that copies it takes a step for each."""
    assert process.guest is not None
    store, tracer = process.guest.store, _tracer(process)
    size = tracer.scheduler.recall(tracer.track, "read") if tracer else None
    if size is None:
        result = native.read(store, stream, limit, blocking)
        if tracer:
            tracer.scheduler.note(tracer.track, "read", len(result["ok"]) if "ok" in result else _ENDED)
        return result
    if size == _ENDED:
        return native.read(store, stream, limit, True)
    data = b""
    while len(data) < min(size, limit):
        if "err" in (result := native.read(store, stream, min(size, limit) - len(data), True)):
            return result
        data += result["ok"]
    return {"ok": data}


_STREAMS.define("[method]input-stream.read", native.INPUT, wit.U64, result=native.READ_RESULT)(
    partial(_read, blocking=False)
)
_STREAMS.define("[method]input-stream.blocking-read", native.INPUT, wit.U64, result=native.READ_RESULT)(
    partial(_read, blocking=True)
)
