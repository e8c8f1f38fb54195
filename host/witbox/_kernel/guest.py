"""A package's instance in a store of its own, with its memory and fuel counted."""

import re
from functools import partial
from typing import Any, NoReturn

from witbox._kernel.guest_io import GuestIo
from witbox._kernel.pool import POOL
from witbox._kernel.process import Process
from witbox._kernel.resources import LoadedPackage
from witbox._limits import Exceeded
from witbox._runtime import threads
from witbox._runtime.capi import WasmError
from witbox._runtime.context import ResourceHandle
from witbox._runtime.store import Export, Store
from witbox._streams.base import Stopped
from witbox._streams.quota import Reservation

_IMAGE = 32 << 20
"""Up to this much of a fresh instance is its snapshot, which all instances share and no limit counts."""
_MAX_REUSED = 48 << 20
"""A larger memory is not kept for reuse, since no limit counts it while it waits."""
_STORE_COST = 1 << 20
_CHILD_COST = 2 << 10
"""What the host keeps of a child until it is waited for."""
_STUCK_TICKS = 25

_OUT_OF_MEMORY = r"exceeds memory limits|!\S*(handle_alloc_error|rust_oom|cabi_realloc)"
"""A refusal to instantiate, or a backtrace through a function that gives up when it can't allocate."""
_LARGEST_VALUE = (
    "One call can carry 128 MiB of text, or about 2 million items in lists. Each byte is an item "
    "in a linked call or a composed component. Pass it in pieces, or in a file."
)


class Exit(Exception):
    """Unwinds a guest that asked to exit."""

    def __init__(self, status: int) -> None:
        self.status = status


class Crashed(Exception):
    """A guest trapped. The message says which, and how."""


class Guest:
    """The WebAssembly instance that runs in a process."""

    def __init__(self, process: Process, loaded: LoadedPackage, io: GuestIo) -> None:
        self._process, self._loaded, self._io = process, loaded, io
        self._pool_key = (loaded.program, process.authority)
        self.store = POOL.take(process.resources, self._pool_key) or Store(
            loaded.program.code.engine, process
        )
        self.store.owner = process
        self.returned = False
        """Set it once a command has returned from `run`, which unlike an exit leaves its store usable."""
        self._memory = Reservation(process.resources.memory)
        self._image = self._fuel = self._stuck_ticks = 0
        self._freeing: threads.Task[None] | None = None

    def start(self) -> None:
        """Instantiate the package."""
        process, store, limit = self._process, self.store, self._process.run.limits.memory
        try:
            self._io.attach(store)
        except OSError as error:
            raise Crashed(f"{process.name} could not start: {error.strerror}") from None
        store.limit_memory(limit + _IMAGE)
        self.refuel()
        try:
            self._instance = store.instance(self._loaded.program)
        except WasmError as trap:
            self._raise_cause(trap)
        self._image = min(store.memory, _IMAGE)
        store.limit_memory(limit + self._image)
        self._memory.resize(self._memory_due())

    def call(self, export: Export, *arguments: Any) -> Any:
        self._process.check()
        try:
            result = export.invoke(self._instance, arguments)
        except WasmError as trap:
            self._raise_cause(trap)
        self._memory.resize(self._memory_due())
        return result

    def drop(self, handle: ResourceHandle) -> None:
        """Run the destructor of one of its resources."""
        try:
            self.store.drop(handle)
        except WasmError as trap:
            self._raise_cause(trap)

    def refuel(self) -> None:
        if self.store.engine.metered:
            self.store.fuel = self._fuel = self._process.run.fuel_left

    def take_readings(self) -> tuple[int, int | None]:
        """Give its memory, and the fuel that it has burnt since `refuel`, once a call has ended."""
        self._io.after_call()
        return self._memory_due(), self._fuel - self.store.fuel if self.store.engine.metered else None

    @property
    def growth(self) -> int:
        """How much its memory has grown since it was instantiated."""
        return self.store.memory - self._image

    def meter(self) -> None:
        """Count what it uses now against the sandbox's limits."""
        self._memory.resize(self._memory_due())
        self._io.meter()

    def poll(self) -> None:
        self._io.poll()
        self._stuck_ticks = self._stuck_ticks + 1 if self._is_stuck() else 0
        if self._stuck_ticks >= _STUCK_TICKS and (self._freeing is None or self._freeing.done):
            from witbox._kernel.named_pipes import open_other_ends

            self._stuck_ticks, files = 0, self._process.resources.files
            self._freeing = threads.submit(partial(open_other_ends, files, self._is_stuck))

    def before_exit(self) -> None:
        self._io.before_exit(self.store, self.meter)

    def close(self) -> None:
        resources = self._process.resources
        if self._is_reusable() and self.store.retire():
            POOL.keep(resources, self._pool_key, self.store)
        else:
            self.store.close()
        self._memory.resize(0)
        self._io.close()

    def _is_reusable(self) -> bool:
        process = self._process
        return (
            self.returned
            and self._loaded.rewindable
            and self._io.allows_reuse
            and process.resources.may_rewind
            and process.tracer.allows_reuse
            and not process.providers
            and self.store.memory <= _MAX_REUSED
        )

    def _memory_due(self) -> int:
        store, children = self.store, _CHILD_COST * len(self._process.children)
        return store.memory - self._image + _STORE_COST + store.proxy_memory + children

    def _is_stuck(self) -> bool:
        """Whether it has been stopped, and yet has not come back from a call of wasmtime's own WASI."""
        return self._process.stopped and bool(self.store.context) and not self.store.in_host_call

    def _raise_cause(self, trap: WasmError) -> NoReturn:
        """Turn a trap into its cause: a stop, a limit or a crash."""
        report = str(trap)
        if self._process.stopped:
            raise Stopped from None
        if "all fuel consumed" in report:
            raise Exceeded("fuel") from None
        if re.search(_OUT_OF_MEMORY, report):
            raise Exceeded("memory") from None
        if "fuel allocated for hostcalls" in report:
            raise Crashed(
                f"{self._process.name} passed a value that is too large. {_LARGEST_VALUE}"
            ) from None
        self.meter()  # A refused `memory.grow` is silent, so witbox's guests fill their memory to say so.
        number, _, rest = (last_line := report.rstrip().rpartition("\n")[2].strip()).partition(": ")
        raise Crashed(f"{self._process.name} crashed: {rest if number.isdigit() else last_line}") from None
