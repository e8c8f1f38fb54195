"""One thread that keeps time for all runs. It exists only while there are some."""

import threading
import time
from contextlib import suppress
from typing import Protocol

from witbox._runtime import engine

_TICK = 0.01
_LINGER_TICKS = 25


class Watched(Protocol):
    """Something that needs attention as time passes, such as a run."""

    def poll(self) -> None:
        """Called at each tick. It must not block."""


_watched: set[Watched] = set()
_lock = threading.RLock()
_running = False


def watch(watched: Watched) -> None:
    global _running
    with _lock:
        _watched.add(watched)
        if not _running:
            threading.Thread(target=_keep_time, name="witbox-watchdog", daemon=True).start()
            _running = True


def forget(watched: Watched) -> None:
    _watched.discard(watched)


def _keep_time() -> None:
    global _running
    idle = 0
    failed: set[Watched] = set()
    while True:
        time.sleep(_TICK)
        with _lock:
            current = tuple(_watched)
            idle = 0 if current else idle + 1
            if idle > _LINGER_TICKS:
                _running = False
                return
        failed.intersection_update(current)
        for watched in current:
            try:
                watched.poll()
            except BaseException:  # Every time-out in the process depends on this thread.
                if watched not in failed:
                    failed.add(watched)
                    _report()
        engine.tick()


def _report() -> None:
    with suppress(BaseException):  # Even an import can fail, when descriptors have run out.
        import logging

        logging.getLogger("witbox").exception("The watchdog met an error, and goes on.")
