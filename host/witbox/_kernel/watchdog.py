"""One thread that keeps time for all runs. It exists only while there are some."""

import threading
import time
from typing import Protocol

from witbox._runtime import engine

_TICK = 0.01
_LINGER_TICKS = 25


class Watched(Protocol):
    def poll(self) -> None:
        """Called at each tick. It must not block."""


_watched: set[Watched] = set()
_lock = threading.RLock()
_running = False


def watch(run: Watched) -> None:
    global _running
    with _lock:
        _watched.add(run)
        if not _running:
            threading.Thread(target=_keep_time, name="witbox-watchdog", daemon=True).start()
            _running = True


def forget(run: Watched) -> None:
    _watched.discard(run)


def _keep_time() -> None:
    global _running
    idle = 0
    while True:
        time.sleep(_TICK)
        with _lock:
            runs = tuple(_watched)
            idle = 0 if runs else idle + 1
            if idle > _LINGER_TICKS:
                _running = False
                return
        for run in runs:
            run.poll()
        engine.tick()
