"""A package's instance in a store of its own, with its memory and fuel counted."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from witbox._kernel.process import Process
from witbox._kernel.spares import SPARES
from witbox._limits import Exceeded
from witbox._runtime.capi import WasmError
from witbox._runtime.program import Program
from witbox._runtime.resources import Held
from witbox._runtime.store import Export, Store, Wasi
from witbox._streams.base import Stopped
from witbox_registry.frozen import frozen

if TYPE_CHECKING:
    from witbox._kernel.wasi_stdio import Stdio

_IMAGE = 32 << 20
"""Up to this much of a fresh instance is its snapshot, which all instances share and no limit counts."""
_STORE_COST = 1 << 20


@frozen
class Loaded:
    """A package that is ready to instantiate."""

    program: Program
    uses_streams: bool
    """Whether it imports `witbox:process/streams`, and so needs no WASI standard streams."""
    is_python: bool
    """If so, it takes its directory from `$PWD`, and between calls all of its state is in its memory."""
    run: Export | None
    """Its `wasi:cli/run`."""


class Exit(Exception):
    """Unwinds a guest that asked to exit."""

    def __init__(self, status: int) -> None:
        self.status = status


class Crashed(Exception):
    """A guest trapped. The message says which, and how."""


class Guest:
    def __init__(self, process: Process, loaded: Loaded) -> None:
        self._process, self.loaded = process, loaded
        spare = SPARES.take(process.kernel, (loaded.program, process.authority))
        self.store = spare or Store(loaded.program.code.engine, process)
        self.store.owner = process
        self.returned = False
        """Set it once a command has returned from `run`, which unlike an exit leaves its store usable."""
        self._stdio: Stdio | None = None
        self._opens_files = self._writes_unseen = False
        self._image = self._charged = self._fuel = 0

    def start(self, make_stdio: Callable[[Process], Stdio] | None, *, preopens: bool = True) -> None:
        process, store, limit = self._process, self.store, self._process.run.limits.memory
        try:
            self._configure(make_stdio, preopens)
        except OSError as error:
            raise Crashed(f"{process.name} could not start: {error.strerror}") from None
        store.limit_memory(limit + _IMAGE)
        self.refuel()
        with self._traps():
            self._instance = store.instance(self.loaded.program)
        self._image = min(store.memory, _IMAGE)
        store.limit_memory(limit + self._image)
        self._charge_memory()

    def call(self, export: Export, *arguments: Any) -> Any:
        self._process.check()
        with self._traps():
            result = self._instance.call(export, *arguments)
        self._charge_memory()
        return result

    def drop(self, held: Held) -> None:
        with self._traps():
            self.store.drop(held)

    def refuel(self) -> None:
        if self.store.engine.metered:
            self.store.fuel = self._fuel = self._process.run.fuel_left

    def take_readings(self) -> tuple[int, int | None]:
        """Its memory, and the fuel that it has burnt since `refuel`. The disk is read when its run ends."""
        if self._writes_unseen:
            self._process.kernel.files.disk.doubt()
        return self._memory_due, self._fuel - self.store.fuel if self.store.engine.metered else None

    @property
    def growth(self) -> int:
        return self.store.memory - self._image

    def meter(self) -> None:
        self._charge_memory()
        if self._opens_files:
            self._process.kernel.files.audit_descriptors()

    def poll(self) -> None:
        if self._stdio:
            self._stdio.poll()

    def before_exit(self) -> None:
        if self._stdio:
            self.meter()
            self._stdio.before_exit(self.store)

    def close(self) -> None:
        process, loaded = self._process, self.loaded
        reusable = self.returned and loaded.is_python and loaded.uses_streams and not process.providers
        reusable &= process.track is None  # A rewound memory keeps its size, which a guest could notice.
        if reusable and self.store.memory <= _IMAGE and self.store.retire():
            SPARES.keep(process.kernel, (loaded.program, process.authority), self.store)
        else:
            self.store.close()
        self._process.kernel.memory.give_back(self._charged)
        self._charged = 0
        if self._stdio:
            self._stdio.close()

    def _configure(self, make_stdio: Callable[[Process], Stdio] | None, preopens: bool) -> None:
        process, loaded, wasi = self._process, self.loaded, Wasi()
        arguments, environment, directory = process.invocation
        root = b""
        if make_stdio and not loaded.uses_streams:
            self._stdio = make_stdio(process)
            wasi.stdin, wasi.stdout, wasi.stderr = map(self._stdio.ends.get, range(3))
            wasi.arguments = arguments
            wasi.environment = [entry for entry in environment if not entry.startswith(b"PWD=")]
            wasi.environment = [*wasi.environment, b"PWD=" + directory]
            # C and Rust know no `$PWD`: they always start at `/`.
            root = b"" if loaded.is_python else os.path.normpath(directory).rstrip(b"/")
        try:
            with ExitStack() as opened:
                wasi.preopens = opened.enter_context(process.files.preopens(root)) if preopens else []
                self.store.configure(wasi)
        finally:
            if self._stdio:
                self._stdio.attached()
        self._opens_files = bool(wasi.preopens)
        # One that has `witbox:process` seldom writes through WASI, so it is left to the regular audits.
        self._writes_unseen = not loaded.uses_streams and any(preopen.writable for preopen in wasi.preopens)

    @property
    def _memory_due(self) -> int:
        return self.growth + _STORE_COST

    def _charge_memory(self) -> None:
        due = self._memory_due
        if due != self._charged:
            self._process.kernel.memory.take(due - self._charged)
            self._charged = due

    @contextmanager
    def _traps(self) -> Iterator[None]:
        process = self._process
        try:
            yield
        except WasmError as trap:
            report = str(trap)
            if process.stopped:
                raise Stopped from None
            if "all fuel consumed" in report:
                raise Exceeded("fuel") from None
            # A refused `memory.grow` is silent. A guest that then gives up has usually got at least halfway.
            if self.growth > process.run.limits.memory // 2 or "exceeds memory limits" in report:
                raise Exceeded("memory") from None
            self.meter()
            cause = report.rstrip().rpartition("\n")[2].strip().split(": ", 1)
            raise Crashed(
                f"{process.name} crashed: {cause[-1] if cause[0].isdigit() else ': '.join(cause)}"
            ) from None
