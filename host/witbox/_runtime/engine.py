"""wasmtime's engines, which compile and run code. Counting fuel slows all code, so it has its own."""

import os
import threading
import zlib
from ctypes import c_bool, c_size_t, c_uint8

from witbox._runtime import capi, internals
from witbox._runtime.threads import GUEST_STACK
from witbox_registry.errors import WitboxError

_WINCH = 2


class Engine:
    """One configuration of wasmtime. Code that it compiles runs only in its stores."""

    def __init__(self, *, metered: bool, quick: bool = False, parallel: bool = True) -> None:
        """A `quick` one compiles with Winch, which is three times as fast, and makes slower code."""
        internals.check_interpreter()
        options: dict[str, bool | int] = {
            "epoch_interruption": True,
            "consume_fuel": metered,
            "max_wasm_stack": GUEST_STACK,
            "async_stack_size": GUEST_STACK * 2,  # Unused, but it may not be the smaller.
            # These would let a guest hold memory that the limiter and our meter don't see.
            "wasm_threads": False,
            "wasm_memory64": False,
            # Registering unwind tables takes milliseconds for each module, and only debuggers read them.
            "native_unwind_info": False,
        }
        config = capi.config_new()
        for option, value in options.items():
            capi.config_setter(option, c_bool if isinstance(value, bool) else c_size_t)(config, value)
        capi.config_setter("parallel_compilation", c_bool)(config, parallel)
        if quick:
            capi.config_setter("strategy", c_uint8)(config, _WINCH)
        self.pointer: int = capi.engine_new(config)
        self.metered, self.quick = metered, quick
        recipe = repr((options, capi.LIBRARY.stat().st_size, os.uname().machine))
        self.fingerprint = f"{zlib.crc32(recipe.encode()):08x}"
        """Tells apart the configurations whose compiled code differs."""


_engines: dict[tuple[bool, bool], Engine] = {}
_lock = threading.Lock()
_pid = 0


def engine(*, metered: bool, quick: bool = False) -> Engine:
    global _pid
    refuse_if_forked()
    with _lock:
        if (metered, quick) not in _engines:
            _engines[metered, quick], _pid = Engine(metered=metered, quick=quick), os.getpid()
        return _engines[metered, quick]


def refuse_if_forked() -> None:
    if _pid and _pid != os.getpid():
        raise WitboxError(
            "This process was forked after it had used a sandbox, and the runtime's threads don't survive "
            "that. Start workers with the 'spawn' method, or fork before opening the first sandbox."
        )


def tick() -> None:
    """Make every running guest check in with its store."""
    for running in tuple(_engines.values()):
        capi.engine_increment_epoch(running.pointer)
