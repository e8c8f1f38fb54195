"""The audit log: an event for each run, command, call, request and denial."""

import json
import os
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from witbox_registry.errors import WitboxError
from witbox_registry.sandbox.plan import Planned

FORMAT = 1

Destination: TypeAlias = str | os.PathLike[str] | Callable[[dict[str, Any]], object]


class Audit:
    """An event is recorded before what it describes happens. If it can't be, the run fails."""

    def __init__(self, destination: Destination) -> None:
        self._lock = threading.RLock()
        self._callback = destination if callable(destination) else None
        self.path = None if callable(destination) else os.path.abspath(destination)
        self._append("")

    def record(self, event: str, pid: int, package: Planned | None, details: Mapping[str, Any]) -> None:
        entry = {
            "format": FORMAT,
            "time": time.time(),
            "event": event,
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
            # One write in append mode, so that the lines of several processes never mix.
            with open(
                self.path, "ab", buffering=0, opener=lambda path, how: os.open(path, how, 0o600)
            ) as log:
                log.write(line.encode())
        except OSError as error:
            raise WitboxError(f"Cannot write the audit log {self.path}: {error.strerror}.") from None
