"""What `os` and `io` lack in any Python component."""

import _io
import errno
import gc
import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from witbox_guest import _runtime
from witbox_guest._stdlib.hooks import override, supply

HOST_NAME = "witbox"
_USUAL_GC_THRESHOLDS = gc.get_threshold()


def _write_whole(write: Callable[[Any, Any], int], target: object, data: Any, /) -> int:
    """WASI takes a few kilobytes at a time, and much code relies on a file taking all."""
    with memoryview(data) as view, view.cast("B") if view.nbytes else memoryview(b"") as rest:
        written = write(target, rest)
        while written < len(rest):
            written += write(target, rest[written:])
        return written


def _no_terminal(fd: int = 1, /) -> NoReturn:
    raise OSError(errno.ENOTTY, "Inappropriate ioctl for device")


def _install() -> None:
    write = _io.FileIO.write
    override(_io.FileIO, write=lambda file, data, /: _write_whole(write, file, data))
    missing: dict[str, Callable[..., Any]] = {
        **dict.fromkeys(["getuid", "geteuid", "getgid", "getegid"], lambda: 0),
        "sched_getaffinity": lambda pid, /: {0},
        "getgroups": lambda: [0],
        "getlogin": lambda: "root",
        "get_terminal_size": _no_terminal,
        "register_at_fork": lambda **handlers: None,  # Nothing forks, so there is never a time to call them.
    }
    supply(os, **{name: function for name, function in missing.items() if not hasattr(os, name)})
    if "witbox_guest._posix" not in sys.modules:
        write_to = os.write
        supply(os, write=lambda fd, data, /: _write_whole(write_to, fd, data))
    system, _, *versions = os.uname()
    supply(os, _exit=_runtime.exit_now, uname=lambda: os.uname_result((system, HOST_NAME, *versions)))
    # The build puts off collections for the sake of short commands, but then cycles hold on to large objects.
    _runtime.on_start.append(partial(gc.set_threshold, *_USUAL_GC_THRESHOLDS))


_install()
