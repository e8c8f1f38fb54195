"""`signal.alarm` and `signal.setitimer`."""

import sys
from collections.abc import Generator
from itertools import cycle
from time import monotonic
from types import ModuleType
from typing import Any

from witbox_guest._stdlib import scheduler
from witbox_guest._stdlib.hooks import supply

_ITIMER_REAL = 0
_MONITORING_TOOL = 4
"""`sys.monitoring` sets this number aside for nobody."""
_is_time_to_look = cycle([False] * 2000 + [True]).__next__


class _Alarm:
    """It rings during a wait, as a thread would, and it looks at the clock now and then in any loop."""

    def __init__(self, signal: ModuleType) -> None:
        self._signal, self._interval = signal, 0.0
        self._task = scheduler.Task(scheduler.MAIN_IDENT, iter(()))

    def setitimer(self, which: int, seconds: float, interval: float = 0.0, /) -> tuple[float, float]:
        before = self.getitimer(which)
        if self._task in scheduler.paused:
            scheduler.paused.remove(self._task)
        self._task.wait, self._interval = None, interval
        if seconds:
            self._task.steps, self._task.wait = self._ringing(), scheduler.Wait(bool, seconds, None)
            scheduler.paused.append(self._task)
        self._watch_loops(bool(seconds))
        return before

    def getitimer(self, which: int, /) -> tuple[float, float]:
        if which != _ITIMER_REAL:
            raise OSError("this sandbox has no timer but ITIMER_REAL")
        return (
            (max(self._task.wait.deadline - monotonic(), 1e-6), self._interval) if self._task.wait else (0, 0)
        )

    def alarm(self, seconds: int, /) -> int:
        left, _ = self.setitimer(_ITIMER_REAL, seconds)
        return max(round(left), 1) if left else 0

    def _ringing(self) -> Generator[None]:
        self._ring()
        yield from ()

    def _ring(self) -> None:
        self.setitimer(_ITIMER_REAL, self._interval, self._interval)
        self._signal.raise_signal(self._signal.SIGALRM)

    def _watch_loops(self, is_set: bool) -> None:
        monitoring: Any = sys.monitoring  # type: ignore[attr-defined]
        if not monitoring.get_tool(_MONITORING_TOOL):
            monitoring.use_tool_id(_MONITORING_TOOL, "alarm")
            monitoring.register_callback(_MONITORING_TOOL, monitoring.events.JUMP, self._on_jump)
        monitoring.set_events(_MONITORING_TOOL, monitoring.events.JUMP if is_set else 0)

    def _on_jump(self, *_: object) -> None:
        if _is_time_to_look() and self._task.wait and self._task.wait.has_expired():
            self._ring()


def adapt_signal(signal: ModuleType) -> None:
    alarm = _Alarm(signal)
    supply(signal, alarm=alarm.alarm, getitimer=alarm.getitimer, setitimer=alarm.setitimer)
    supply(signal, valid_signals=lambda: set(signal.Signals))
    supply(signal, pthread_kill=lambda thread, number, /: signal.raise_signal(number))
    vars(signal).update(ITIMER_REAL=_ITIMER_REAL, ItimerError=OSError)
