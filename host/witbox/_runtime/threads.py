"""The threads that guests run on.

A guest needs a large stack, and must stay off the main thread, where Ctrl-C in a callback would crash it.
"""

import os
import threading
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")

GUEST_STACK = 16 << 20
_GUESTS_PER_THREAD = 3
_THREAD_STACK = (_GUESTS_PER_THREAD + 1) * GUEST_STACK
_LINGER_SECONDS = 0.25


class Task(Generic[T]):
    """A result to come, like `concurrent.futures.Future`.

    Making, settling and reading one takes 2.4 µs against a future's 5.5, and each command and call needs one.
    Waiting holds no lock that the worker needs, so Ctrl-C in the waiting thread cannot leave it stuck.
    """

    _value: T

    def __init__(self) -> None:
        self.done = False
        self._error: BaseException | None = None
        self._gate = threading.Lock()
        self._gate.acquire()
        self._callbacks: list[Callable[[], None]] = []

    def settle(self, work: Callable[[], T]) -> None:
        self._attempt(work)
        self._announce()

    def wait(self, timeout: float = -1) -> bool:
        if not self.done and self._gate.acquire(timeout=timeout):
            self._gate.release()
        return self.done

    def result(self) -> T:
        self.wait()
        if self._error is not None:
            raise self._error
        return self._value

    def when_done(self, callback: Callable[[], None]) -> None:
        self._callbacks.append(callback)
        if self.done:
            self._call_back()

    def _attempt(self, work: Callable[[], T]) -> None:
        try:
            self._value = work()
        except BaseException as error:
            self._error = error

    def _announce(self) -> None:
        self.done = True
        self._gate.release()
        self._call_back()

    def _call_back(self) -> None:
        while True:
            try:
                callback = self._callbacks.pop()  # Atomic, so that two threads never take the same one.
            except IndexError:
                return
            callback()


class _Worker(threading.Thread):
    def __init__(self) -> None:
        super().__init__(name="witbox-worker", daemon=True)
        self.job: tuple[Task[object], Callable[[], object]] | None = None
        self.guests = 1
        self.wake = threading.Lock()
        self.wake.acquire()

    def run(self) -> None:
        while self.job is not None:
            self._work(*self.job)
            if not self.wake.acquire(timeout=_LINGER_SECONDS):
                with _lock:
                    if self in _idle:
                        _idle.remove(self)
                        return
                self.wake.acquire()  # A job was handed over just as the time ran out.

    def _work(self, task: Task[object], work: Callable[[], object]) -> None:
        task._attempt(work)
        self.job = None
        # Idle first: whoever waits for this task is likely to submit the next.
        with _lock:
            _idle.append(self)
        task._announce()


_idle: list[_Worker] = []
_lock = threading.RLock()  # A finalizer may submit work while this thread holds it.
os.register_at_fork(after_in_child=_idle.clear)


def submit(work: Callable[[], T]) -> Task[T]:
    """Start `work` now, on a thread of its own."""
    task: Task[T] = Task()
    try:
        _lock.acquire()  # Not `with`: in Python 3.14, Ctrl-C can land just after that has taken the lock.
        worker = _idle[-1] if _idle else _Worker()
        worker.job = (task, work)  # type: ignore[assignment]
        if _idle and _idle[-1] is worker:
            del _idle[-1]  # Ctrl-C could land just after a call of `pop`, and the worker would never wake.
            worker.wake.release()
        else:
            usual = threading.stack_size(_THREAD_STACK)
            try:
                worker.start()
            finally:
                threading.stack_size(usual)
    finally:
        try:  # noqa: SIM105  (Ctrl-C could land inside `suppress`, too)
            _lock.release()
        except RuntimeError:  # Ctrl-C ended the wait for it.
            pass
    return task


def nested(work: Callable[[], T]) -> T:
    """Do `work`, which runs a guest, on this thread if its stack has room for one more."""
    worker = threading.current_thread()
    if not isinstance(worker, _Worker) or worker.guests == _GUESTS_PER_THREAD:
        return submit(work).result()
    worker.guests += 1
    try:
        return work()
    finally:
        worker.guests -= 1
