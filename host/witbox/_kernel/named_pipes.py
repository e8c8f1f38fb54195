"""Freeing a stopped guest that is stuck opening a named pipe in a mount.

`witbox:process` refuses to open one. wasmtime's own WASI does not, and waits inside `open` for the pipe's
other end, where no tick reaches it. So the host opens that end for a moment.
"""

import os
import stat
import time
from collections.abc import Callable
from contextlib import suppress

from witbox._files.filesystem import FileSystem
from witbox._files.walk import walk

_SECONDS_TO_WAKE = 0.05


def open_other_ends(files: FileSystem, is_stuck: Callable[[], bool]) -> None:
    """Try the pipes in the mounted folders one at a time, since there is no telling which one it is."""
    for zone in files.tree.zones.values():
        if zone.host is None or files.is_temporary(zone):
            continue
        with suppress(OSError):  # The caller tries again if the guest is still stuck.
            for folder, _, name, status in walk(zone.host):
                if not is_stuck():
                    return
                if stat.S_ISFIFO(status.st_mode):
                    _touch(folder, name, os.O_WRONLY)
                    if zone.writable and is_stuck():
                        _touch(folder, name, os.O_RDONLY)


def _touch(folder: int, name: bytes, access: int) -> None:
    with suppress(OSError):  # Nobody is waiting to read it.
        os.close(os.open(name, access | os.O_NONBLOCK | os.O_NOFOLLOW, dir_fd=folder))
        time.sleep(_SECONDS_TO_WAKE)
