"""A pool of instances whose command has just ended, in case their sandbox starts it again at once.

One is rewound before it is reused, and never passes to another sandbox, package or authority.
"""

import threading
import time
from collections.abc import Callable, Hashable
from typing import NamedTuple

from witbox._kernel import watchdog
from witbox._runtime.store import Store

_MAX_SPARES = 16
_SECONDS = 0.2


class _Spare(NamedTuple):
    sandbox: object
    purpose: Hashable
    store: Store
    expires: float


class _InstancePool:
    def __init__(self) -> None:
        self._spares: list[_Spare] = []
        self._lock = threading.RLock()  # A finalizer may close a sandbox while this thread holds it.

    def keep(self, sandbox: object, purpose: Hashable, store: Store) -> None:
        with self._lock:
            self._spares.append(_Spare(sandbox, purpose, store, time.monotonic() + _SECONDS))
            oldest = self._spares.pop(0) if len(self._spares) > _MAX_SPARES else None
            watchdog.watch(self)
        if oldest:
            oldest.store.close()

    def take(self, sandbox: object, purpose: Hashable) -> Store | None:
        with self._lock:
            spare = next(
                (s for s in reversed(self._spares) if s.sandbox is sandbox and s.purpose == purpose), None
            )
            if spare is None:
                return None
            self._spares.remove(spare)
        if spare.store.rewind():
            return spare.store
        spare.store.close()
        return None

    def discard(self, sandbox: object) -> None:
        self._close(lambda spare: spare.sandbox is sandbox)

    def poll(self) -> None:
        now = time.monotonic()
        self._close(lambda spare: spare.expires < now)

    def _close(self, unwanted: Callable[[_Spare], bool]) -> None:
        with self._lock:
            leaving = list(filter(unwanted, self._spares))
            self._spares = [spare for spare in self._spares if spare not in leaving]
            if not self._spares:
                watchdog.forget(self)
        for spare in leaving:
            spare.store.close()


POOL = _InstancePool()
