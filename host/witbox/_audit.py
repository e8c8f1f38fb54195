"""The audit log: an event for each run, command, call, request and denial, and each use of a file tool."""

import json
import os
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from io import FileIO
from typing import Any, TypeAlias

from witbox_registry.errors import WitboxError
from witbox_registry.sandbox.plan import Planned

FORMAT = 1
_SECONDS_FOR_A_WRITE = 0.05

Destination: TypeAlias = str | os.PathLike[str] | Callable[[dict[str, Any]], object]


class Audit:
    """Sends events to a file or a callback, each before it takes effect. If that fails, so does the run."""

    def __init__(self, destination: Destination, *, outcomes: bool = False) -> None:
        self.outcomes = outcomes
        """Whether it also gets `end` events. A reader that expects one event for each action wants none."""
        self._lock = threading.RLock()
        self._callback = destination if callable(destination) else None
        self.path = None if callable(destination) else os.path.abspath(destination)
        self._append("")

    def record(
        self, event: str, sandbox: str, pid: int, package: Planned | None, details: Mapping[str, Any]
    ) -> None:
        entry = {
            "format": FORMAT,
            "time": time.time(),
            "event": event,
            "sandbox": sandbox,
            "pid": pid,
            "package": package and package.key,
            "digest": package and str(package.package.digest),
            **details,
        }
        self._append(json.dumps(entry, default=lambda _: "<resource>") + "\n")
        if self._callback:
            try:
                with self._lock:
                    self._callback(entry)
            except Exception as error:
                raise WitboxError(f"The audit callback failed, so the run was stopped: {error!r}") from error

    def _append(self, line: str) -> None:
        if self.path is None:
            return
        try:
            with self._lock, open(self.path, "ab", 0, opener=partial(os.open, mode=0o600)) as log:
                _write_whole(log, (f"\n{line}" if line and _is_torn(self.path) else line).encode())
        except OSError as error:
            raise WitboxError(f"Cannot write the audit log {self.path}: {error.strerror}.") from None


def _write_whole(log: FileIO, data: bytes) -> None:
    """Normally one write in append mode, so that the lines of several processes never mix."""
    written = 0
    try:
        while written < len(data):
            written += log.write(data[written:])
    except OSError:
        with suppress(OSError):  # Take back the part, unless someone has written after it.
            if written and log.tell() == os.fstat(log.fileno()).st_size:
                log.truncate(log.tell() - written)
        raise


def _is_torn(path: str) -> bool:
    """Whether it ends in half of a line, which a process that was killed can leave."""
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb", 0) as log:
                end = log.seek(-1, os.SEEK_END) + 1
                if log.read(1) != b"\n":
                    time.sleep(_SECONDS_FOR_A_WRITE)  # Or another process is writing that line just now.
                    return log.seek(0, os.SEEK_END) == end
    return False
