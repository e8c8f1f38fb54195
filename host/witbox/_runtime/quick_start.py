"""Starting on code that is quick to compile, while the cache is still empty.

Optimising libpython takes seconds, and cannot be paused. So the standard set first runs on Winch's code,
and a thread optimises it meanwhile. Nothing waits for that thread, so a short process ends before it does.
After a few of those, the next process compiles before it starts.
"""

import os
import shutil
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from witbox._runtime import code, code_files
from witbox._runtime.capi import WasmError
from witbox._runtime.engine import Engine, engine
from witbox._runtime.switches import is_on
from witbox_registry.errors import WitboxError

_MAX_STARTS = 3
_DELAY_SECONDS = 1
"""A process that ends sooner would only throw the work away."""


def quick_engine(usual: Engine) -> Engine | None:
    """Give the engine to start on instead of `usual`, if there is a reason to."""
    if not is_on("WITBOX_QUICK_START"):
        return None
    # Fuel must count the same in every run, and wasmtime aborts if Winch doesn't know the processor.
    if usual.metered or (sys.platform, os.uname().machine) != ("linux", "x86_64"):
        return None
    folder = code_files.folder_of(usual)
    if _has_shared_module(folder):
        shutil.rmtree(code_files.quick_folder_of(usual), ignore_errors=True)
        return None
    return engine(metered=False, quick=True) if _count_start(code_files.quick_folder_of(usual)) else None


def optimise_later(key: str, read: Callable[[], bytes]) -> None:
    """Put a component's optimised code in the cache, if this process lasts that long."""

    def optimise() -> None:
        # Whatever went wrong is met again, and reported, by the process that next compiles it.
        with suppress(OSError, WitboxError, WasmError):
            code.fill(_background_engine(), key, read)

    timer = threading.Timer(_DELAY_SECONDS, optimise)
    timer.name, timer.daemon = "witbox-optimiser", True
    with suppress(RuntimeError):  # There is no thread to be had.
        timer.start()


@cache
def _background_engine() -> Engine:
    """It keeps to one core, or code that a run needs would wait behind it in wasmtime's pool of threads."""
    return Engine(metered=False, parallel=False)


def _has_shared_module(folder: Path) -> bool:
    with suppress(OSError), os.scandir(folder) as entries:
        return any(entry.name.startswith("module-") for entry in entries)
    return False


@cache
def _count_start(folder: Path) -> bool:
    """Count this process, once, and say whether it may start on quick code. Each adds a byte to a file."""
    with suppress(OSError, code_files.Untrusted):
        code_files.make_folder(folder)
        fd = os.open(folder / "starts", os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW, 0o600)
        with open(fd, "ab", buffering=0) as tally:
            tally.write(b".")
            return tally.tell() <= _MAX_STARTS
    return False
