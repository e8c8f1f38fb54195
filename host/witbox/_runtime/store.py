"""Stores, the instances in them, and calls into those."""

from __future__ import annotations

import ctypes
import errno
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from witbox._runtime import capi, descriptors, internals
from witbox._runtime.context import CONTEXTS, CallScope, Context, Owner
from witbox._runtime.engine import Engine
from witbox._runtime.program import Program
from witbox._runtime.rewind import MemoryImage, Rewinder
from witbox._runtime.values import SIZE, codec
from witbox_registry.wit import types as wit

MAX_MEMORIES = 8
MAX_INSTANCES = 1000
MAX_TABLES = 64
MAX_TABLE_ELEMENTS = 1 << 20
_MAX_REWINDS = 1000
"""Each leaves a few dead entries in wasmtime's table of handles."""

_Value = ctypes.c_uint64 * (SIZE // 8)


class Preopen(NamedTuple):
    """A folder of the host that WASI shows to a guest."""

    host: bytes
    guest: bytes
    writable: bool


@dataclass
class Wasi:
    """What WASI shows to a guest. The default is nothing. Standard streams are the host's descriptors."""

    arguments: Sequence[bytes] = ()
    environment: Sequence[bytes] = ()
    stdin: int | None = None
    stdout: int | None = None
    stderr: int | None = None
    preopens: Sequence[Preopen] = ()


class Export:
    """A function that components export, and how to pass its values."""

    def __init__(
        self, interface: str | None, name: str, *parameters: wit.Type, result: wit.Type | None = None
    ) -> None:
        self.interface, self.name = interface, name
        self.lowers = [codec(parameter).lower for parameter in parameters]
        self.lift = None if result is None else codec(result).lift

    def invoke(self, instance: Instance, arguments: Sequence[Any]) -> Any:
        return instance.call(self, *arguments)


class Store(Context):
    """One guest's memory, WASI state and instances. Only one thread at a time may use it."""

    def __init__(self, engine: Engine, owner: Owner) -> None:
        self.engine = engine
        self._rewinder: Rewinder | None = None
        self._rewinds = 0
        self._memories: list[bytes] = []
        self._instances: dict[Program, Instance] = {}
        self._pointer = capi.store_new(engine.pointer, None, None)
        super().__init__(capi.store_context(self._pointer), owner)
        capi.store_on_epoch(self._pointer, _on_epoch, None, None)
        capi.set_epoch_deadline(self.context, 1)

    def configure(self, wasi: Wasi) -> None:
        """WASI opens its own copies of the descriptors and folders, so the caller may then close them."""
        config = capi.wasi_new()
        opened = all(
            capi.wasi_preopen(config, preopen.host, preopen.guest, preopen.writable)
            for preopen in wasi.preopens
        ) and all(
            fd is None or attach(config, descriptors.path_of(fd))
            for attach, fd in (
                (capi.wasi_set_stdin, wasi.stdin),
                (capi.wasi_set_stdout, wasi.stdout),
                (capi.wasi_set_stderr, wasi.stderr),
            )
        )
        if not opened:
            capi.wasi_delete(config)
            raise OSError(errno.EMFILE, "Cannot open its folders and standard streams")
        if wasi.arguments:
            capi.wasi_set_argv(config, len(wasi.arguments), _strings(wasi.arguments))
        if wasi.environment:
            names, _, values = zip(*(entry.partition(b"=") for entry in wasi.environment), strict=True)
            capi.wasi_set_env(config, len(names), _strings(names), _strings(values))
        capi.check(capi.set_wasi(self.context, config))

    def instance(self, program: Program) -> Instance:
        """This store's instance of `program`. The first is the guest, and any others are our helpers."""
        if program not in self._instances:
            if program.http and not self._instances:
                capi.set_wasi_http(self.context)
            handle = ctypes.create_string_buffer(internals.INSTANCE.size)
            self.check(capi.linker_instantiate(program.linker, self.context, program.code.component, handle))
            if not self._instances:
                self._locate_memories(program, internals.INSTANCE.unpack(handle.raw)[0])
            self._instances[program] = Instance(self, program, handle)
        return self._instances[program]

    def retire(self) -> bool:
        """Let go of its WASI state, and say whether `rewind` may be worth a try later."""
        has_helpers = len(self._instances) > 1
        if has_helpers or self.proxies or self._rewinder is None or self._rewinds >= _MAX_REWINDS:
            return False
        self.configure(Wasi())
        return True

    def rewind(self) -> bool:
        """Make its memory as it was when fresh. That is all of its state only for some toolchains."""
        self._rewinds += 1
        return self._rewinder is not None and self._rewinder.rewind(self.memory)

    def limit_memory(self, size: int) -> None:
        capi.store_limiter(self._pointer, size, MAX_TABLE_ELEMENTS, MAX_INSTANCES, MAX_TABLES, MAX_MEMORIES)

    @property
    def memory(self) -> int:
        """The size of the guest's linear memories."""
        size = 0
        for memory in self._memories:
            size += capi.memory_size(self.context, memory)
        return size

    @property
    def has_one_memory(self) -> bool:
        return len(self._memories) == 1

    def view(self, start: int, size: int) -> memoryview:
        """A part of the guest's one memory. Invariant: it is not used once the guest has run again."""
        [memory] = self._memories
        if start + size > capi.memory_size(self.context, memory):
            raise capi.WasmError("it passed a list that lies outside its memory")
        address = (capi.memory_start(self.context, memory) or 0) + start
        return internals.MEMORY[address : address + size]

    @property
    def fuel(self) -> int:
        return capi.created(capi.get_fuel, self.context)

    @fuel.setter
    def fuel(self, amount: int) -> None:
        capi.check(capi.set_fuel(self.context, amount))

    def close(self) -> None:
        if self._pointer:
            pointer, self._pointer = self._pointer, None
            del CONTEXTS[self.context]
            self.context = 0
            self._memories, self._instances, self.proxies = [], {}, {}
            capi.store_delete(pointer)

    def _locate_memories(self, program: Program, store_id: int) -> None:
        places = program.memories
        if places is None:
            places = internals.find_memories(self.context, store_id)
        self._memories = [internals.memory_handle(store_id, place) for place in places]
        if len(places) == 1:
            start = capi.memory_start(self.context, self._memories[0])  # It never moves.
            internals.prefer_huge_pages(start, self.memory)
            if program.memories is None:
                program.image = MemoryImage.of(start, self.memory)
            self._rewinder = Rewinder(program.image, start) if program.image else None
        program.memories = places


class Instance:
    """A component, instantiated in a store."""

    def __init__(self, store: Store, program: Program, handle: ctypes.Array[ctypes.c_char]) -> None:
        self.store, self.program, self._handle = store, program, handle
        self._functions: dict[Export, ctypes.Array[ctypes.c_char]] = {}

    def call(self, export: Export, *arguments: Any) -> Any:
        """Call from a worker thread only. After an exception the store can only be closed."""
        store = self.store
        if not store.context:
            raise capi.WasmError("it has already ended")
        function = self._functions.get(export) or self._look_up(export)
        scope, result, lift = CallScope(store), _Value(), export.lift
        values = b"".join(
            [lower(value, scope) for lower, value in zip(export.lowers, arguments, strict=True)]
        )
        store.check(
            capi.function_call(function, store.context, values, len(arguments), result, lift is not None)
        )
        try:
            return None if lift is None else lift(ctypes.addressof(result), scope)
        finally:
            capi.value_delete(result)
            if scope.counted:
                scope.uncount()
            scope.finish()

    def _look_up(self, export: Export) -> ctypes.Array[ctypes.c_char]:
        function = ctypes.create_string_buffer(SIZE)
        index = self.program.export(export.interface, export.name)
        if not capi.instance_function(self._handle, self.store.context, index, function):
            raise capi.WasmError(f"its export {export.name} is not a function")
        self._functions[export] = function
        return function


def _strings(items: Sequence[bytes]) -> ctypes.Array[ctypes.c_char_p]:
    """WASI takes only UTF-8."""
    valid = [item if item.isascii() else item.decode(errors="replace").encode() for item in items]
    return (ctypes.c_char_p * len(valid))(*valid)


@capi.EpochCallback  # type: ignore[untyped-decorator]
def _on_epoch(context: int, _: int, ticks: Any, __: int) -> int | None:
    store = CONTEXTS[context]
    try:
        store.owner.check_in()
    except BaseException as error:
        return store.abort(error)
    ticks[0] = 1
    return None
